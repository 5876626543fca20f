"""Many pushers lose nothing, and little is sent or left behind."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.sharing.servers import TOKEN


@pytest.mark.parametrize("transport", ["path", "http"])
def test_clones_that_push_at_once_keep_all_results(team, ann, web, transport, monkeypatch):
    monkeypatch.setenv("GRAFT_TOKEN", TOKEN)
    remote = web.url if transport == "http" else "origin"
    team.origin.git("config", "receive.denyNonFastForwards", "true")
    clones, seen = [team.clone(f"clone-{n}") for n in range(3)], set()

    def measure(clone):
        clone.commit(message=clone.path.name)
        clone.sweep("size", "-n", "1")

    with ThreadPoolExecutor(len(clones)) as pool:
        for _ in range(3):
            list(pool.map(measure, clones))
            assert all(pool.map(lambda clone: clone.push(remote), clones))
            refs = team.origin.refs()
            assert len(refs) <= len(clones)
            tips = team.origin.git("rev-parse", *refs).split()
            assert tips == [ref.rpartition("/")[2] for ref in refs], "a ref has moved"
            seen.update(tips)
            assert seen <= set(team.origin.git("rev-list", *refs).split())
    assert ann.pull(remote)["pulled"] == 9
    assert ann.push(remote) == 0
    assert len(team.origin.refs()) == len(ann.refs()) == 1
    team.origin.git("fsck", "--strict")


@pytest.mark.parametrize("transport", ["path", "http"])
def test_one_more_result_is_sent_alone(team, ann, web, transport, monkeypatch):
    monkeypatch.setenv("GRAFT_TOKEN", TOKEN)
    remote = web.url if transport == "http" else "origin"
    team.origin.git("config", "receive.unpackLimit", "1")
    ann.sweep()
    ann.push(remote)
    packs = set(team.origin.path.glob("objects/pack/*.pack"))
    assert ann.push(remote) == 0
    ann.commit({"a.txt": "four"})
    ann.sweep()
    assert ann.push(remote) == 1
    new = set(team.origin.path.glob("objects/pack/*.pack")) - packs
    objects = team.origin.git("verify-pack", "-v", *new)
    assert (objects.count(" blob "), objects.count(" commit ")) == (1, 1)


def test_refs_do_not_pile_up_in_a_clone_that_only_pulls(team, ann):
    bob = team.clone()
    for count in "123":
        ann.sweep("size", "-n", count)
        ann.push()
        assert bob.pull()["pulled"] == 1
    assert bob.refs() == team.origin.refs()

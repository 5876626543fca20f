"""Queries made of other queries."""

from pathlib import Path

import pytest

from tests.fastpath.receipts import fast_hit
from tests.query.helpers import READ, error_of, start_with, two_commits
from tests.support import COUNT

DIAMOND = {
    "left": {"compose": ["q"], "jq": ".q + 10"},
    "right": {"compose": ["q"], "run": COUNT + "cat"},
    "top": {"compose": ["left", "right"]},
}


def test_parts_are_the_result_the_input_of_jq_or_stdin_and_are_cached_on_their_own(repo):
    start_with(repo, **DIAMOND)

    assert repo.data("top") == {"left": 11, "right": {"q": 1}}
    fast_hit(repo, "state", "query", "top")
    assert repo.data("q", "--cached") == 1
    assert repo.data("right", "--cached") == {"q": 1}
    assert (repo.runs("q"), repo.runs("right")) == (1, 1)

    repo.write({"value.json": "2"})
    dirty = repo.query("top")
    assert dirty["data"] == {"left": 12, "right": {"q": 2}}
    assert dirty["metadata"]["dirty"] is True
    assert repo.data("top", "--commit", "HEAD") == {"left": 11, "right": {"q": 1}}


def test_a_shared_part_runs_once_even_if_it_is_never_cached(repo):
    start_with(repo, {"run": READ, "cache": {"deterministic": False, "ttl": 0}}, **DIAMOND)

    repo.query("top")

    assert repo.runs("q") == 1


def test_refresh_runs_each_part_again_once(repo):
    start_with(repo, COUNT + 'grep -cx q "$RUN_LOG"', **DIAMOND)
    repo.query("top")

    assert repo.data("top", "--refresh") == {"left": 12, "right": {"q": 2}}
    assert repo.runs("q") == 2


def test_the_whole_follows_a_part_that_is_refreshed_or_invalidated(repo):
    start_with(repo, COUNT + 'grep -cx q "$RUN_LOG"', **DIAMOND)
    repo.query("top")

    repo.query("q", "--refresh")
    assert repo.data("top") == {"left": 12, "right": {"q": 2}}

    repo.graft("state", "invalidate", "q")
    repo.graft("state", "query", "top", "--cached", status=3)
    assert repo.data("top") == {"left": 13, "right": {"q": 3}}


def test_a_part_that_gives_the_same_data_again_does_not_rerun_the_whole(repo):
    start_with(repo, **DIAMOND)
    repo.query("right")
    repo.query("q", "--refresh")

    assert repo.data("right") == {"q": 1}
    assert (repo.runs("q"), repo.runs("right")) == (2, 1)


def test_a_changed_part_is_named_and_the_other_is_kept(repo):
    state = {"edited": "echo 1", "kept": READ, "q": {"compose": ["edited", "kept"]}}
    repo.define(state)
    repo.commit({"value.json": "1"})
    repo.query("q", "--commit", "HEAD")
    repo.define({**state, "edited": "echo 2"})

    done = repo.graft("state", "query", "q", "--commit", "HEAD", "--allow-dirty", "-v")

    assert '"edited":2' in "".join(done.stdout.split())
    assert any("edited" in line and "definition" in line for line in done.stderr.splitlines())
    assert repo.runs("kept") == 1


def test_parts_share_one_worktree_at_an_old_commit(repo):
    where = 'echo "$PWD" >> "$HOME/where"; echo 0'
    old, _ = two_commits(repo, a=where, b=f"{where}.0", top={"compose": ["a", "q", "b"]})
    before = repo.snapshot()

    data = repo.data("top", "--commit", old)

    a, b = (Path.home() / "where").read_text().splitlines()
    assert a == b != str(repo.path)
    assert data["q"] == 1
    assert repo.snapshot() == before
    fast_hit(repo, "state", "query", "top", "--commit", old)


def test_a_part_does_not_see_what_another_did_to_the_worktree(repo):
    old, _ = two_commits(repo, messy="echo 9 | tee value.json", top={"compose": ["messy", "q"]})

    assert repo.data("top", "--commit", old) == {"messy": 9, "q": 1}


def test_numbers_pass_through_as_they_are(repo):
    numbers = "[1.10,123456789012345678901234567890]"
    start_with(repo, f"echo '{numbers}'", **DIAMOND)

    assert numbers in repo.graft("state", "query", "right", "--raw", "--no-pretty").stdout


def test_a_failing_part_is_named_and_the_others_stay_cached(repo):
    start_with(repo, broken="echo no luck >&2; exit 7", top={"compose": ["q", "broken"]})

    message = error_of(repo, "top")

    assert "broken" in message and "no luck" in message
    assert [entry.parent.name for entry in repo.entries()] == ["q"]


@pytest.mark.parametrize(
    ("rest", "line", "causes"),
    [
        ("    compose: [top]\n", 4, ["cycle", "top"]),
        ("    compose: [other]\n  other:\n    compose: [top]\n", 4, ["cycle", "other"]),
        ("    compose: [lnit]\n", 4, ["lnit", "lint"]),
        ("    compose: []\n", 4, ["names no query"]),
        ("    compose: [lint]\n    jq: '{a: '\n", 5, ["jq"]),
    ],
    ids=["itself", "cycle", "unknown-part", "no-parts", "broken-jq"],
)
def test_a_bad_composition_is_an_error_with_its_line(repo, rest, line, causes):
    repo.commit({"graft.yaml": f"state:\n  lint: {COUNT}echo 1\n  top:\n{rest}"})

    message = error_of(repo, "top")

    assert f"graft.yaml:{line}:" in message
    assert all(cause in message for cause in causes), message
    assert repo.runs() == 0

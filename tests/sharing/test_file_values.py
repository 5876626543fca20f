"""The values of per-file queries travel in packs."""

import json

import pytest

import graft
from graft.cache.file_store import ValueRow
from graft.query.project import open_project
from graft.sharing import packs
from graft.sharing.pull import pull
from graft.sharing.push import push
from tests.file_queries import QUERY, SUMS, VERSIONS, build, forget_runs, history, sums
from tests.sharing.team import PREFIX, Clone

BLOB = "1" * 40
KEY = f"{BLOB} 100644 - \0a.n"
DOUBLED = {"SCALE": "2"}


@pytest.fixture
def commits(ann):
    commits = build(ann, lines={"files": ["*.n"], "match": {"one": "1", "two": "2"}})
    ann.git("push", "-q", "origin", "main")
    return commits


def latest(clone, *args, **options):
    return sums(clone, *args, **options)[-len(SUMS) :]


def test_a_pull_makes_history_groups_and_queries_hits(team, ann, commits):
    assert latest(ann) == SUMS
    lines = sums(ann, name="lines")
    assert (ann.push(), ann.push(), len(team.origin.notes())) == (2 * VERSIONS, 0, 2)
    bob = team.clone()
    assert bob.pull() == {"pulled": 2 * VERSIONS, "present": 0, "unusable": 0, "malformed": 0}
    assert (latest(bob, "--cached"), sums(bob, "--cached", name="lines")) == (SUMS, lines)
    assert bob.data("n", "--cached", "--by", "directory")["by"] == {".": 3, "sub": 20}
    assert (bob.data("n"), bob.runs()) == (23, VERSIONS)
    assert bob.pull()["pulled"] == 0


def test_each_push_adds_only_new_values(team, ann, commits):
    sums(ann)
    ann.push()
    (bob := team.clone()).pull()
    bob.commit({"a.n": "4"})
    sums(bob)
    assert bob.push() == 1
    assert sorted(text.count("\n") for text in team.origin.notes().values()) == [1, VERSIONS]


def test_values_of_uncommitted_files_stay_until_they_are_committed(team, ann, commits):
    sums(ann)
    ann.push()
    ann.write({"secret.n": "100"})
    assert ann.data("n") == 123
    ann.git("add", "secret.n")
    ann.write({"secret.n": None, "a.n": "4"})
    assert (ann.data("n", "--staged"), ann.data("n"), ann.push()) == (123, 24, 0)
    forget_runs()
    ann.commit()
    assert (sums(ann)[-1], ann.runs(), ann.push()) == (24, 0, 1)
    assert "secret" not in "".join(team.origin.notes().values())


def test_a_refreshed_value_wins(team, ann, commits):
    assert (latest(ann), ann.data("n")) == (SUMS, 23)
    ann.push()
    (bob := team.clone()).pull()
    sums(bob, "--refresh", env=DOUBLED)
    assert (bob.push(), ann.push()) == (VERSIONS, 0)
    (cat := team.clone("cat")).pull()
    assert (latest(cat, "--cached"), cat.data("n")) == ([22, 24, 44, 46], 46)
    ann.pull()
    assert latest(ann) == SUMS  # what is here is never replaced
    ann.graft("state", "invalidate", "n")
    ann.pull()
    assert latest(ann, "--cached") == [22, 24, 44, 46]


def test_a_result_without_its_values_is_pulled(team, ann, commits):
    ann.data("n")
    for path in ann.path.parent.glob("home/.cache/graft/*/ann/state/n/*.sqlite"):
        path.unlink()
    assert ann.push() == 1
    (bob := team.clone()).pull()
    assert bob.query("n", "--cached")["metadata"]["pulled"]


def test_values_of_another_definition_are_unusable(team, ann, commits):
    ann.data("n")
    ann.push()
    (bob := team.clone()).define({"n": QUERY | {"env": DOUBLED}})
    sums(bob)
    assert bob.pull() == {"pulled": 0, "present": 0, "unusable": 2, "malformed": 0}
    bob.push()
    assert len(team.origin.notes()) == 3


def test_a_clone_without_the_query_carries_packs_along(team, ann, commits):
    sums(ann)
    ann.push()
    (bob := team.clone()).define({"size": "echo 1"})
    bob.sweep("size", "-n1")
    assert (bob.push(), len(team.origin.refs())) == (1, 1)
    assert team.clone("cat").pull()["pulled"] == VERSIONS


def test_many_pushes_leave_few_packs(ann, monkeypatch):
    monkeypatch.setattr(packs, "MAX_PACK", 500)
    ann.define({"n": {"files": ["*.n"], "count": "lines"}})
    for number in range(1, 31):
        ann.commit({"a.n": "\n" * number})
        graft.Project.open(ann.path).history("n", n=1)
        assert push(open_project(str(ann.path)), None) == 1
    sizes = list(map(len, ann.notes().values()))
    assert max(sizes) <= 500
    assert sum(size < 250 for size in sizes) <= 16
    ann.graft("state", "invalidate", "n")
    assert pull(open_project(str(ann.path)), None).pulled == 30
    assert sums(ann, "--cached")[-30:] == list(range(1, 31))


def test_an_altered_pack_is_skipped_and_then_replaced(team, ann, commits):
    sums(ann)
    ann.push()
    ((path, text),) = team.origin.notes().items()
    forger = Clone.init(team.base / "forger")
    commit = forger.commit({path: text.replace("\t20\n", "\t21\n")})
    team.origin.git("update-ref", "-d", *team.origin.refs())
    forger.git("push", "-q", team.origin.path, f"{commit}:{PREFIX}{commit}")
    done = (bob := team.clone()).graft("state", "pull", "--json")
    assert json.loads(done.stdout)["malformed"] == 1
    assert "does not match its name" in done.stderr
    assert [row["data"] for row in json.loads(history(bob).stdout)][-4:] == SUMS
    bob.push()
    assert team.clone("cat").pull()["malformed"] == 0


@pytest.mark.parametrize(
    ("query", "key", "value", "valid"),
    [
        (QUERY, KEY, b"-1.5e-7", True),
        (QUERY, KEY, b'{"a":1,"b":0.5}', True),
        (QUERY, KEY, b"null", True),
        (QUERY, KEY + "\udce9\n\t", b"[]", True),
        (QUERY, KEY, b'[{"path":"a.n","line":1}]', True),
        (QUERY, KEY, b'[{"path":"b.n","line":1}]', False),
        (QUERY, KEY, b"[1]", False),
        (QUERY, KEY, b'{"a":"1"}', False),
        (QUERY, KEY, b'{"a": 1}', False),
        (QUERY, KEY, b"true", False),
        (QUERY, KEY, b"1e999", False),
        (QUERY, KEY, b"1e-999999999", False),
        (QUERY, KEY, b"9" * 9999, False),
        (QUERY, KEY + "\ud800", b"1", False),
        (QUERY, BLOB, b"1", False),
        ({"count": "lines"}, BLOB + "t", b"0", True),
        ({"count": "lines"}, BLOB, b"-1", False),
        ({"count": "lines"}, BLOB, b"01", False),
        ({"match": {"a": "a"}}, BLOB, b'{"a":1}', True),
        ({"match": {"a": "a"}}, BLOB, b'{"b":1}', False),
        ({"match": {"a": "a"}}, BLOB, b"1", False),
    ],
    ids=lambda each: repr(each)[:20],
)
def test_only_values_that_the_query_could_give_are_read(repo, query, key, value, valid):
    repo.define({"n": query})
    project, row = open_project(str(repo.path)), ValueRow(key, 1, value)
    blob = project.repository.raw.create_blob(packs.encode(row))
    arguments = project, project.config.query("n"), packs.path_of("f", "0" * 32, blob), blob
    if valid:
        assert packs.read(*arguments) == [row]
    else:
        with pytest.raises(ValueError, match="line 1 is not a value"):
            packs.read(*arguments)

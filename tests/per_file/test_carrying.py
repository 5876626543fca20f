"""`batch`, `bisect`, `compose`, workspaces and the API carry a tally from commit to commit."""

import json
import random

import pytest

import graft
from graft.errors import NotCached, QueryFailed
from graft.git.trees.tree_diff import TreeDiff
from graft.query import evaluation
from graft.query.project import open_project
from tests.file_queries import QUERY, SUMS, VERSIONS, build, sums
from tests.support import seeds

TWICE = {"compose": ["n"], "jq": ".n * 2"}


@pytest.fixture
def listed(monkeypatch):
    """The commits whose whole tree this process has listed."""
    commits, step = [], TreeDiff.between

    def spy(self, old, new):
        commits.extend([] if old else [new])
        return step(self, old, new)

    monkeypatch.setattr(TreeDiff, "between", spy)
    return commits


@pytest.mark.parametrize("seed", seeds(2))
def test_commits_in_any_order_with_misses_between(repo, seed):
    rng, expected, tree = random.Random(seed), {}, {}
    repo.define({"n": {"files": ["*.n"], "count": "lines"}})
    for number in range(1, 13):
        path = rng.choice(["a.n", "b.n", "c/d.n", "c/e.n"])
        tree[path] = 0 if tree.get(path) and rng.random() < 0.3 else number
        commit = repo.commit({path: "\n" * tree[path] or None})
        expected[commit] = b"%d" % sum(tree.values())
    project = open_project(str(repo.path))
    for commit in rng.choices(list(expected), k=80):
        options = evaluation.Options(cached_only=rng.random() < 0.7, in_sweep=True)
        try:
            assert evaluation.answer(project, "n", commit, options).json == expected[commit]
        except NotCached:
            with pytest.raises(NotCached):
                evaluation.answer(open_project(str(repo.path)), "n", commit, options)


def test_the_api_lists_one_tree(repo, listed):
    commits = build(repo)
    sums(repo)
    project = graft.Project.open(repo.path)
    assert [project.query("n", commit).data for commit in commits] == SUMS
    assert listed == commits[:1]


def test_a_failure_is_tried_again_by_the_next_call(repo, monkeypatch):
    repo.define({"n": QUERY | {"each": '[ "$*" = "${*#*"$BROKEN"}" ] && ' + "echo {}"}})
    repo.commit({"a.n": "", "b.n": ""})
    project = graft.Project.open(repo.path)
    monkeypatch.setenv("BROKEN", "b.n")
    with pytest.raises(QueryFailed, match=r"b\.n"):
        project.query("n", "HEAD")
    monkeypatch.setenv("BROKEN", "none")
    assert project.query("n", "HEAD").data == 0


def test_a_composed_sweep_files_no_sums(repo):
    build(repo, twice=TWICE)
    assert sums(repo, "-j2", name="twice") == [2 * each for each in SUMS]
    assert repo.runs() == VERSIONS
    assert {path.parent.name for path in repo.entries()} == {"twice"}
    assert sums(repo, "--cached", name="twice") == [2 * each for each in SUMS]


def test_a_composed_sweep_does_not_try_a_failing_file_at_every_commit(repo):
    build(repo, twice=TWICE)
    for number in range(20):
        repo.commit({"broken.n": "bad", "other": str(number)})
    repo.commit({"broken.n": "1"})
    assert sums(repo, "-j1", name="twice") == [22, 24, 44, 46, *[None] * 20, 48]
    assert repo.runs("broken.n") < 10


def test_bisect_measures_only_what_it_visits(repo):
    repo.define({"n": QUERY})
    commits = [repo.commit({"a.n": str(number), "b.n": "0"}) for number in range(33)]
    arguments = "state", "bisect", "n", f"{commits[0]}..HEAD", "--above", "20", "--json"
    assert commits[21] in repo.graft(*arguments).stdout
    assert (repo.runs("a.n"), repo.runs("b.n"), repo.entries()) == (7, 1, [])
    assert commits[21] in repo.graft(*arguments).stdout
    assert repo.runs() == 8


def test_a_workspace(repo, tmp_path):
    build(repo)
    (tmp_path / "workspace.yaml").write_text("repositories: [{name: app, path: app}]")
    done = repo.graft("workspace", "query", "n", "--json", cwd="..")
    assert '"data":23' in json.dumps(json.loads(done.stdout), separators=(",", ":"))

"""`invalidate`, `prune`, `--refresh` and `list` cover the values of per-file queries."""

import contextlib
import json
import os
import shutil
import subprocess

import pytest

import graft
from graft.query.file_queries import store_of
from graft.query.project import open_project
from tests.file_queries import SUMS, VERSIONS, build, database, forget_runs, sums
from tests.support import graft as run

DOUBLED = {"SCALE": "2"}


@pytest.fixture
def commits(repo):
    commits = build(repo)
    assert sums(repo) == SUMS
    forget_runs()
    return commits


def report(*args, **options):
    return json.loads(run("state", *args, "--json", **options).stdout)


@pytest.mark.parametrize("what", ["n", "--all"])
def test_invalidate_drops_the_database(repo, commits, what):
    assert report("invalidate", what, cwd=repo.path) == {"results": 1}
    assert report("invalidate", what, cwd=repo.path) == {"results": 0}
    assert (sums(repo, env=DOUBLED), repo.runs()) == ([22, 24, 44, 46], VERSIONS)


def test_invalidating_a_commit_measures_its_files_again_everywhere(repo, commits):
    for _ in range(2):  # the second leaves a receipt
        assert repo.data("n", "--commit", commits[0]) == 11
    assert report("invalidate", "n", "--commit", commits[1], cwd=repo.path) == {"results": 2}
    assert repo.data("n", "--commit", commits[0], env=DOUBLED) == 1 + 20
    assert (sums(repo, env=DOUBLED), repo.runs()) == ([21, 24, 24, 23], 2)


def test_invalidating_a_commit_covers_other_definitions(repo, commits):
    original = (repo.path / "graft.yaml").read_text()
    repo.define({"n": {"files": ["*.n"], "each": "echo {}"}})
    repo.graft("state", "invalidate", "n", "--commit", "HEAD")
    repo.write({"graft.yaml": original})
    assert repo.data("n", env=DOUBLED) == 46
    repo.define({"other": "echo 1"})
    assert report("invalidate", "--all", "--commit", "HEAD", cwd=repo.path) == {"results": 2}
    repo.write({"graft.yaml": original})
    assert sums(repo, env=DOUBLED) == [22, 24, 44, 46]


def test_refresh_replaces_values_in_every_result(repo, commits):
    assert repo.data("n", "--commit", commits[2]) == 22
    assert repo.data("n", "--refresh", env=DOUBLED) == 46
    assert repo.data("n", "--commit", commits[2]) == 2 + 40
    assert (sums(repo), repo.runs()) == ([11, 12, 42, 46], 2)


@pytest.mark.parametrize("command", ["invalidate n --commit HEAD", "query n --refresh"])
def test_a_wrong_count_does_not_live_on_in_the_sums_of_other_commits(repo, command):
    repo.define({"n": {"files": ["*.n"], "count": "lines"}})
    repo.commit({"a.n": "one\n"})
    repo.commit({"b.n": "one\ntwo\n"})
    project = open_project(str(repo.path))
    with contextlib.closing(store_of(project, project.config.query("n"))) as stored:
        stored.add_values({repo.git("rev-parse", "HEAD:a.n"): b"100"})  # as a pull might
    assert sums(repo) == [100, 102]
    repo.graft("state", *command.split())
    assert sums(repo) == [1, 3]


def test_a_receipt_ends_with_the_values_that_it_shows(repo, commits):
    for _ in range(3):
        assert repo.data("n", "--cached") == 23
    repo.graft("state", "invalidate", "n", "--commit", commits[2])
    for _ in range(3):
        repo.graft("state", "query", "n", "--cached", status=3)
    sums(repo, env=DOUBLED)
    assert repo.data("n", "--cached") == 3 + 40


def test_list_shows_whether_the_values_are_there(repo, commits):
    assert report("list", cwd=repo.path)[0]["cached"]
    repo.write({"a.n": "4"})
    assert not report("list", cwd=repo.path)[0]["cached"]
    assert repo.runs() == 0


def test_prune_counts_the_database(repo, commits):
    path = database(repo)
    size = path.stat().st_blocks * 512
    assert report("prune", "--older-than", "1d")["remaining_bytes"] == size
    os.utime(path, (0, 0))
    for limit in (["--older-than", "1d"], ["--max-size", "1"]):
        pruned = report("prune", *limit, "--dry-run")
        assert (pruned["results"], pruned["bytes"], path.exists()) == (1, size, True)
    report("prune", "--max-size", "1")
    assert not path.exists()


def test_prune_drops_the_database_of_a_vanished_repository(repo, commits):
    path = database(repo)
    shutil.rmtree(repo.path)
    pruned = report("prune")
    assert (pruned["results"], pruned["vanished"], path.exists()) == (1, [str(repo.path)], False)


FORGETTING = [
    "invalidate n",
    "invalidate n --commit HEAD",
    "prune --max-size 0",
    "query n --refresh",
    "history n --refresh",
]


@pytest.mark.parametrize("command", FORGETTING)
def test_an_open_project_notices(repo, commits, command, monkeypatch):
    project = graft.Project.open(repo.path)
    assert project.query("n", commits[2]).data == 22
    monkeypatch.setenv("SCALE", "2")
    project.query("n", commits[1])
    project.query("n", repo.commit({"a.n": "3", "other": ""}))
    repo.graft("state", *command.split())
    assert project.query("n", commits[3]).data == 46


@pytest.mark.parametrize("command", FORGETTING)
def test_an_open_batch_notices(repo, command):
    commits = build(repo)
    with repo.start("state", "batch", stdin=subprocess.PIPE) as batch:

        def ask(commit):
            print("n", commit, file=batch.stdin, flush=True)
            return json.loads(batch.stdout.readline())["data"]

        assert ask(commits[3]) == 23
        repo.graft("state", *command.split(), env=DOUBLED)
        sums(repo, env=DOUBLED)
        assert ask(repo.commit({"other": ""})) == 46
        batch.stdin.close()

"""The Python interface."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

import graft
from tests.query.helpers import start_with, two_commits


def test_a_result_has_data_and_metadata_and_shares_the_cache_of_the_command(repo, capfd):
    old, head = two_commits(repo)
    project = graft.Project.open(repo.path)

    miss, hit = project.query("q"), project.query("q")

    assert (miss.data, miss.cached, hit.data, hit.cached) == (2, False, 2, True)
    assert hit.metadata["commit_hash"] == head
    assert repo.query("q") == {"metadata": hit.metadata, "data": 2}
    assert project.query("q", commit=old).data == 1
    assert repo.runs() == 2
    assert capfd.readouterr() == ("", "")


def test_refresh_and_invalidate(repo):
    start_with(repo)
    project = graft.Project.open(str(repo.path))
    project.query("q")

    assert project.query("q", refresh=True).cached is False
    assert project.invalidate("q") == 1
    assert project.query("q").cached is False
    assert repo.runs() == 3


def test_an_open_project_sees_edits_commits_and_new_definitions(repo, monkeypatch, tmp_path):
    start_with(repo)
    monkeypatch.chdir(repo.path)
    project = graft.Project.open()
    monkeypatch.chdir(tmp_path)
    assert project.query("q").data == 1

    repo.write({"value.json": "2"})
    assert project.query("q").data == 2
    repo.commit({"value.json": "3"})
    assert project.query("q", commit="HEAD").data == 3
    repo.define({"q": "echo 4"})
    assert project.query("q").data == 4


def test_threads_share_one_run_and_leave_the_process_as_it_was(repo):
    old, _ = two_commits(repo)
    project = graft.Project.open(repo.path)
    before = os.getcwd(), dict(os.environ), repo.snapshot()

    with ThreadPoolExecutor(4) as pool:
        values = list(pool.map(lambda _: project.query("q", commit=old).data, range(4)))

    assert values == [1] * 4
    assert repo.runs() == 1
    assert (os.getcwd(), dict(os.environ), repo.snapshot()) == before


def test_every_failure_is_a_graft_error(repo, tmp_path):
    start_with(repo, failing="echo no luck >&2; exit 1")
    project = graft.Project.open(repo.path)
    failures = {
        "absent": lambda: project.query("absent"),
        "nowhere": lambda: project.query("q", commit="nowhere"),
        "no luck": lambda: project.query("failing"),
        "missing": lambda: graft.Project.open(tmp_path / "missing"),
    }

    for cause, call in failures.items():
        with pytest.raises(graft.GraftError, match=cause):
            call()


def test_an_open_project_sees_a_shallow_clone_deepen(repo, tmp_path):
    repo.define({"one": "echo 1"})
    for _ in range(3):
        repo.commit()
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), tmp_path / "clone")
    project = graft.Project.open(tmp_path / "clone")
    assert len(project.history("one")) == 1
    repo.git("-C", tmp_path / "clone", "fetch", "-q", "--unshallow")
    assert len(project.history("one")) == 3


def test_a_result_can_be_read_from_its_entry(repo):
    repo.define({"q": "echo 1"})
    repo.commit()
    answer = graft.Project.open(repo.path).query("q")
    stored = graft.Result.read(repo.entries()[0].read_bytes())
    assert (stored.metadata, stored.data) == (answer.metadata, 1)

"""An answer about a tree that differs from HEAD is never passed off as the commit's."""

import json

import pytest

from tests.query.helpers import PAUSE, READ, filed_under, release, start_with, wait_for_pause
from tests.support import COUNT


def test_a_dirty_tree_is_cached_by_its_content_and_never_under_the_commit(repo):
    commit = start_with(repo)
    repo.write({"value.json": "2"})
    answer = repo.query("q")
    assert (answer["data"], answer["metadata"]["dirty"]) == (2, True)
    assert filed_under(repo, commit) == []
    assert [entry.parents[1].name for entry in repo.entries()] == ["q"]

    repo.write({"value.json": "3"})
    assert repo.data("q") == 3
    repo.write({"value.json": "2"})
    assert (repo.data("q"), repo.runs()) == (2, 2)

    assert repo.data("q", "--commit", "HEAD", "--allow-dirty") == 1
    assert repo.data("q") == 2
    repo.git("restore", "value.json")
    answer = repo.query("q")
    assert (answer["data"], answer["metadata"]["dirty"], repo.runs()) == (1, False, 3)


def test_every_kind_of_difference_is_a_miss(repo):
    start_with(repo, COUNT + "echo 0")
    value, link = repo.path / "value.json", repo.path / "link"
    changes = {
        "an untracked file": lambda: repo.write({"new/deep/file": "a"}),
        "its content": lambda: repo.write({"new/deep/file": "b"}),
        "its name": lambda: repo.git("clean", "-fdq") or repo.write({"new/deep/other": "b"}),
        "staging it": lambda: repo.git("add", "new"),
        "a mode": lambda: value.chmod(0o755),
        "a deletion": value.unlink,
        "a symlink": lambda: link.symlink_to("here"),
        "its target": lambda: link.unlink() or link.symlink_to("there"),
    }
    repo.query("q")
    for runs, (what, change) in enumerate(changes.items(), 2):
        change()
        assert repo.query("q")["metadata"]["dirty"] is True, what
        assert repo.runs() == runs, what


def test_a_change_that_is_only_in_the_index_counts(repo):
    start_with(repo, "git show :value.json")
    for staged in 2, 3:
        repo.write({"value.json": str(staged)})
        repo.git("add", "value.json")
        repo.write({"value.json": "1"})
        assert repo.data("q") == staged


def test_the_same_changes_on_another_commit_are_another_tree(repo):
    start_with(repo)
    repo.write({"notes": "x"})
    assert repo.data("q") == 1
    repo.write({"value.json": "2"})
    repo.git("commit", "-qam", "change")
    assert repo.data("q") == 2


def test_ignored_files_and_an_untracked_graft_yaml_do_not_count(repo):
    commit = repo.commit({".gitignore": "build/\n", "value.json": "1"})
    repo.define({"q": READ})
    repo.write({"build/out": "x"})
    assert repo.query("q")["metadata"]["dirty"] is False
    assert filed_under(repo, commit)


def test_a_command_that_edits_a_tracked_file_is_answered_but_not_stored(repo):
    start_with(repo, "echo 2 > value.json; cat value.json")
    done = repo.graft("state", "query", "q", "--raw")
    assert done.stdout == "2\n"
    assert "warning" in done.stderr
    assert repo.entries() == []


@pytest.mark.parametrize(
    ("change", "undo"),
    [
        ("echo 2 > value.json", "printf 1 > value.json"),
        ('mv value.json "$HOME"; echo 2 > value.json', 'mv "$HOME/value.json" .'),
        ("git checkout -q other", "git checkout -q main"),
    ],
    ids=["edit", "rename", "checkout"],
)
def test_a_change_that_is_undone_before_the_run_ends_is_noticed(repo, change, undo):
    start_with(repo, f"{change}; cat value.json; {undo}")
    repo.git("checkout", "-qb", "other")
    repo.commit({"value.json": "2"})
    repo.git("checkout", "-q", "main")
    done = repo.graft("state", "query", "q", "--raw")
    assert repo.git("status", "--porcelain") == ""
    assert done.stdout == "2\n"
    assert "warning" in done.stderr
    assert repo.entries() == []


def test_a_commit_made_during_the_run_keeps_the_result_out_of_the_cache(repo):
    start_with(repo, PAUSE + "git rev-list --count HEAD")
    running = repo.start("state", "query", "q", "--raw")
    wait_for_pause()
    repo.commit()
    release()
    stdout, stderr = running.communicate(timeout=60)
    assert (running.returncode, json.loads(stdout)) == (0, 2)
    assert "warning" in stderr
    assert repo.entries() == []

"""Where libgit2's status, or git's own, would call a changed tree clean or a clean one changed."""

import json
import os
from pathlib import Path

import pytest

from tests.git.probes import (
    filed_under,
    incomplete_answer,
    listing,
    listing_by_git,
    two_commits,
)


def assert_dirty(repo):
    answer = repo.query("tree")
    assert answer["data"] == listing(repo.path)
    assert answer["metadata"]["dirty"] is True


@pytest.mark.parametrize(
    ("rules", "path"),
    [
        ({".gitignore": "*.log\n", "sub/.gitignore": "!keep.log\n"}, "sub/keep.log"),
        ({".git/info/exclude": "*.log\n", ".gitignore": "!keep.log\n"}, "keep.log"),
        ({".gitignore": "build\n", "sub/.gitignore": "!build\n"}, "sub/build/file"),
    ],
    ids=["nested", "exclude", "directory"],
)
def test_a_file_that_another_ignore_file_takes_back_counts(repo, rules, path):
    two_commits(repo, rules)
    repo.query("tree")

    repo.write({path: "new\n"})

    assert repo.git("status", "--porcelain", "-uall") == f"?? {path}"
    assert_dirty(repo)


def test_ignored_files_and_empty_directories_do_not_count(repo):
    two_commits(repo, {".gitignore": "*.log\n/build/\n", "sub/.gitignore": "!keep.log\n"})
    repo.write({Path.home() / ".config/git/ignore": "*.swp\n", ".git/info/exclude": "mine\n"})
    repo.write(dict.fromkeys(["sub/other.log", "keep.log", "build/a/b", "a.swp", "mine"], "x"))
    (repo.path / "empty").mkdir()

    assert repo.git("status", "--porcelain") == ""
    assert repo.query("value")["metadata"]["dirty"] is False


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_hidden_from_git_counts(repo, flag):
    two_commits(repo)
    repo.git("update-index", flag, "value")
    assert repo.query("tree")["metadata"]["dirty"] is False

    repo.write({"value": "3\n"})

    assert repo.git("status", "--porcelain") == ""
    assert_dirty(repo)


def test_an_edit_that_keeps_size_and_mtime_counts(repo):
    two_commits(repo)
    os.utime(repo.path / "value", (1, 1))
    repo.git("update-index", "--refresh")
    repo.query("tree")

    repo.write({"value": "3\n"})
    os.utime(repo.path / "value", (1, 1))

    assert_dirty(repo)


def test_untracked_files_count_though_git_is_told_to_hide_them(repo):
    two_commits(repo)
    repo.git("config", "status.showUntrackedFiles", "no")
    repo.write({"new/file": "x"})

    assert_dirty(repo)


def test_files_of_an_untracked_repository_count(repo):
    two_commits(repo)
    repo.git("init", "-q", "nested")

    for text in ("a", "b"):
        repo.write({"nested/file": text})
        assert_dirty(repo)


def test_a_conflicted_merge_is_dirty(repo):
    old = two_commits(repo)
    repo.git("checkout", "-q", "-b", "side", old)
    repo.commit({"value": "3\n"})
    repo.git("read-tree", "-m", old, "HEAD", "main")
    before = repo.snapshot()

    assert before["status"] == "UU value"
    assert_dirty(repo)
    assert repo.snapshot() == before


def test_a_query_does_not_refresh_the_index(repo):
    two_commits(repo)
    os.utime(repo.path / "value", (1, 1))
    index = (repo.path / ".git/index").read_bytes()

    assert repo.query("value")["metadata"]["dirty"] is False
    assert (repo.path / ".git/index").read_bytes() == index


def test_a_sparse_checkout_is_incomplete_and_its_commits_come_out_whole(repo):
    old = two_commits(repo, {"kept/a": "a", "left/b": "b"})
    head = repo.git("rev-parse", "HEAD")
    repo.git("sparse-checkout", "set", "--no-sparse-index", "kept")
    before = repo.snapshot()

    assert incomplete_answer(repo, "tree", head, cause="sparse") == listing(repo.path)
    for commit in (old, head):
        assert repo.data("tree", "--commit", commit) == listing_by_git(repo, commit)
    assert repo.data("tree") == listing(repo.path)
    assert repo.snapshot() == before


@pytest.mark.parametrize(
    ("kind", "command"),
    [("split", "update-index --split-index"), ("sparse", "sparse-checkout set --sparse-index in")],
    ids=["split", "sparse"],
)
def test_an_index_that_libgit2_cannot_read_answers_and_stores_nothing(repo, kind, command):
    old = two_commits(repo, {"in/a": "a", "out/b": "b"})
    repo.git(*command.split())

    for value in (2, 3):
        repo.write({"value": f"{value}\n"})
        done = repo.graft("state", "query", "value")
        assert json.loads(done.stdout)["data"] == value
        assert "warning" in done.stderr
        assert kind in done.stderr.replace(str(repo.path), "")
    assert repo.entries() == []

    repo.write({"value": "2\n"})
    assert repo.data("tree", "--commit", old) == listing_by_git(repo, old)
    assert filed_under(repo, old) == ["tree"]

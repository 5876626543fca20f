"""LFS and other filters, which libgit2 does not run."""

import os
import shutil

import pygit2
import pytest

from tests.git.probes import (
    clone,
    contents,
    filed_under,
    incomplete_answer,
    listing,
    listing_by_git,
    refusal,
    two_commits,
)
from tests.support import require


@pytest.fixture
def old(repo):
    """A commit whose LFS file has changed since."""
    require("git-lfs")
    repo.git("lfs", "install", "--skip-repo")
    repo.git("lfs", "track", "*.bin")
    old = two_commits(repo, {"data.bin": b"\0old" * 500, "empty.bin": b""})
    repo.commit({"data.bin": b"\0new" * 500})
    assert repo.git("show", f"{old}:data.bin").startswith("version https://git-lfs")
    return old


def test_lfs_files_come_out_with_their_contents(repo, old):
    assert repo.data("tree", "--commit", old) == listing_by_git(repo, old)
    assert filed_under(repo, old) == ["tree"]


@pytest.mark.parametrize("elsewhere", [False, True])
def test_git_lfs_reads_the_users_store_and_writes_to_another(repo, old, tmp_path, elsewhere):
    store = repo.path / ".git/lfs"
    if elsewhere:
        repo.git("config", "lfs.storage", store := shutil.move(store, tmp_path / "store"))
    setup = "git lfs install --local && echo 1 > new.bin && git add new.bin"
    repo.define({"size": {"setup": setup, "run": "git show :data.bin | git lfs smudge | wc -c"}})
    before = contents(repo.path / ".git"), contents(store)

    assert repo.data("size", "--commit", old, "--allow-dirty") == 2000
    assert (contents(repo.path / ".git"), contents(store)) == before


def test_a_touched_lfs_file_is_no_change_but_an_edited_one_is(repo, old):
    os.utime(repo.path / "data.bin", (1, 1))
    assert repo.query("tree")["metadata"]["dirty"] is False
    assert filed_under(repo, repo.git("rev-parse", "HEAD")) == ["tree"]
    assert repo.data("value", "--commit", old) == 1

    repo.write({"data.bin": b"\0NEW" * 500})
    answer = repo.query("tree")
    assert (answer["data"], answer["metadata"]["dirty"]) == (listing(repo.path), True)
    assert "stash" in refusal(repo, "tree", "--commit", old)


def test_a_missing_lfs_object_is_incomplete_until_it_arrives(repo, old, tmp_path):
    store = repo.path / ".git/lfs/objects"
    shutil.move(store, tmp_path / "objects")

    incomplete_answer(repo, "tree", old, "--commit", old, cause="data.bin")

    shutil.copytree(tmp_path / "objects", store, dirs_exist_ok=True)
    assert repo.data("tree", "--commit", old) == listing_by_git(repo, old)


def test_pointers_in_the_working_tree_are_incomplete(repo, old, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_LFS_SKIP_SMUDGE", "1")
    fresh = clone(repo, tmp_path / "fresh")
    monkeypatch.delenv("GIT_LFS_SKIP_SMUDGE")

    incomplete_answer(fresh, "tree", fresh.git("rev-parse", "HEAD"), cause="LFS")

    fresh.git("lfs", "pull")
    assert fresh.data("tree") == listing(repo.path)


def test_a_filter_driver_is_not_run_and_the_answer_says_so(repo):
    for direction in ("clean", "smudge"):
        repo.git("config", f"filter.rot.{direction}", "tr a-z n-za-m")
    old = two_commits(repo, {".gitattributes": "*.txt filter=rot\n", "note.txt": "plain\n"})
    os.utime(repo.path / "note.txt", (1, 1))

    incomplete_answer(repo, "tree", old, "--commit", old, cause="note.txt")
    assert repo.data("tree") == listing(repo.path)
    repo.write({"note.txt": "other\n"})
    assert repo.data("tree") == listing(repo.path)


def test_a_filter_without_a_driver_leaves_the_tree_whole(repo):
    old = two_commits(repo, {".gitattributes": "*.txt filter=unset\n", "note.txt": "plain\n"})

    assert repo.data("tree", "--commit", old) == listing_by_git(repo, old)
    assert filed_under(repo, old) == ["tree"]


def test_a_working_tree_encoding_is_not_applied_and_the_answer_says_so(repo):
    attributes = "*.txt working-tree-encoding=UTF-16LE\n"
    old = two_commits(repo, {".gitattributes": attributes, "a.txt": "ä\n".encode("utf-16-le")})
    os.utime(repo.path / "a.txt", (1, 1))

    incomplete_answer(repo, "tree", old, "--commit", old, cause="a.txt")


def test_a_code_page_is_applied_as_git_applies_it(repo):
    attributes = "*.txt working-tree-encoding=windows-1251\n"
    old = two_commits(repo, {".gitattributes": attributes, "a.txt": "привет\n".encode("cp1251")})
    os.utime(repo.path / "a.txt", (1, 1))

    answer = repo.query("tree", "--commit", old)
    assert answer["data"] == listing_by_git(repo, old)
    assert "incomplete" not in answer["metadata"]
    assert "tree" not in repo.query("tree")["metadata"]


def test_attributes_match_in_any_case_where_git_ignores_case_or_graft_says_why_not(repo):
    repo.git("config", "core.ignoreCase", "true")
    two_commits(repo, {".gitattributes": "*.bat eol=crlf\n", "run.bat": "a\r\n"})
    assert repo.query("tree")["metadata"]["dirty"] is False
    repo.commit({"START.BAT": "a\r\n"})
    os.utime(repo.path / "START.BAT", (1, 1))

    if pygit2.LIBGIT2_VER < (1, 9, 1):
        said = repo.graft("state", "query", "tree").stderr
        assert "not cached" in said
        assert "'*.bat' to START.BAT" in said and "libgit2 1.9.0 does not" in said
        repo.commit({".gitattributes": "*.[bB][aA][tT] eol=crlf\n"})
    assert repo.query("tree")["metadata"]["dirty"] is False

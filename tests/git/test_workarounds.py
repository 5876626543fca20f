"""The private behaviour of libraries that graft relies on. A failure means that one changed."""

import os

import pygit2
import pytest

from graft.git import workarounds
from graft.git.patterns import compile_pattern
from tests.support import Repo


def entries(repo):
    index = workarounds.Index(str(repo.path / ".git/index"))
    return workarounds.unpack_entries(workarounds.packed_entries(index))


def test_index_entries_have_gits_flags_and_signatures(repo):
    odd = os.fsdecode(b"caf\xe9")
    repo.commit({odd: "text", "assumed": "", "skipped": ""})
    repo.write({"later": ""})
    repo.git("update-index", "--assume-unchanged", "assumed")
    repo.git("update-index", "--skip-worktree", "skipped")
    repo.git("add", "--intent-to-add", "later")
    found = entries(repo)
    assert [p for p in found if found[p].flags & workarounds.ASSUME_UNCHANGED] == ["assumed"]
    assert [p for p in found if found[p].extended_flags & workarounds.SKIP_WORKTREE] == ["skipped"]
    assert [p for p in found if found[p].extended_flags & workarounds.INTENT_TO_ADD] == ["later"]
    stat, id = os.stat(repo.path / odd), bytes.fromhex(repo.git("hash-object", odd))
    times = *divmod(stat.st_ctime_ns, 10**9), *divmod(stat.st_mtime_ns, 10**9)
    assert found[odd][:8] == (*times, stat.st_ino & 0xFFFFFFFF, 0o100644, 4, id)


def test_git_reads_an_entry_marked_as_intent_to_add(repo):
    repo.commit()
    repo.write({"later": ""})
    repo.git("add", "later")
    index = workarounds.Index(str(repo.path / ".git/index"))
    workarounds.mark_intent_to_add(index, "later")
    index.write()
    assert repo.git("diff", "--cached", "--name-only") == ""


def test_an_empty_worktree_has_no_files_and_no_branch(repo, tmp_path):
    commit, git_dir = repo.commit({"a": ""}), str(repo.path / ".git")
    raw = pygit2.Repository(git_dir)
    workarounds.add_empty_worktree(raw, git_dir, "name", str(tmp_path / "tree"), commit)
    assert os.listdir(tmp_path / "tree") == [".git"]
    assert list(raw.references) == ["refs/heads/main"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["update-index", "--split-index"], "split index"),
        (["sparse-checkout", "set", "--sparse-index", "a"], "sparse index"),
    ],
)
def test_an_unsupported_index_is_known_by_its_message(repo, command, cause):
    repo.commit({"a/x": "", "b/x": ""})
    repo.git(*command)
    with pytest.raises(workarounds.FAILURES) as raised:
        entries(repo)
    assert cause in workarounds.unsupported(raised.value)[0]


def test_a_sha256_repository_is_known_by_its_message(tmp_path):
    Repo(tmp_path).git("init", "-q", "--object-format=sha256", "modern")
    with pytest.raises(workarounds.FAILURES) as raised:
        pygit2.Repository(tmp_path / "modern")
    assert "SHA-256" in workarounds.unsupported(raised.value)[0]


@pytest.mark.parametrize("pattern", ["build", "/build", "b*d", "**/build"])
def test_a_pattern_can_be_kept_from_matching_below_a_directory(pattern):
    assert compile_pattern(pattern, below=True).search("build/file")
    assert compile_pattern(pattern, below=False).search("build")
    assert not compile_pattern(pattern, below=False).search("build/file")

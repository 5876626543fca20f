"""The shapes that a repository can take, and those that libgit2 cannot read."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.git.probes import clone, filed_under, linked_worktree, refusal, two_commits
from tests.support import COUNT, Repo


def test_commands_run_beside_graft_yaml_from_any_directory_below(repo):
    repo.write({"svc/graft.yaml": f"state:\n  value: '{COUNT}cat value'\n", "value": "0\n"})
    old = repo.commit({"svc/value": "1\n", "svc/deep/value": "-1\n"})
    repo.commit({"svc/value": "2\n"})

    assert repo.data("value", cwd="svc/deep") == 2
    assert repo.data("value", "--commit", old, cwd="svc/deep") == 1
    assert repo.data("value", "--commit", old, cwd="svc") == 1
    assert repo.runs() == 2


def test_a_linked_worktree_has_its_own_head_and_shares_results(repo, tmp_path):
    old = two_commits(repo)
    linked = linked_worktree(repo, tmp_path / "linked")
    new = linked.commit({"value": "3\n"})
    repo.write({"value": "99\n"})
    before = linked.snapshot()

    answer = linked.query("value")
    assert (answer["data"], answer["metadata"]["commit_hash"]) == (3, new)
    assert answer["metadata"]["dirty"] is False
    assert linked.data("value", "--commit", "HEAD~2") == 1
    assert [repo.data("value", "--commit", commit) for commit in (old, new)] == [1, 3]
    assert repo.runs() == 2
    assert linked.snapshot() == before


def test_a_git_directory_kept_elsewhere(tmp_path):
    repo = Repo.init(tmp_path / "app")
    repo.git("init", "-q", "--separate-git-dir", tmp_path / "store")
    old = two_commits(repo)
    before = repo.snapshot()

    assert (repo.data("value"), repo.data("value", "--commit", old)) == (2, 1)
    assert repo.snapshot() == before


@pytest.mark.parametrize("linked", [False, True], ids=["main", "linked"])
def test_a_shallow_clone_answers_as_far_as_it_reaches(repo, tmp_path, linked):
    two_commits(repo)
    repo.commit({"value": "3\n"})
    cut = clone(repo, tmp_path / "cut", "--depth=2")
    if linked:
        cut = linked_worktree(cut, tmp_path / "linked")
    before = cut.snapshot()

    assert (cut.data("value"), cut.data("value", "--commit", "HEAD~1")) == (3, 2)
    assert "shallow" in refusal(cut, "value", "--commit", "HEAD~2")
    assert cut.snapshot() == before


def test_a_bare_repository_answers_about_commits(repo, tmp_path):
    old = two_commits(repo)
    bare = clone(repo, tmp_path / "mirror.git", "--bare")
    config = ("--config", repo.path / "graft.yaml")
    refs, settings = bare.git("for-each-ref"), (bare.path / "config").read_bytes()

    assert bare.data("value", *config, "--commit", old) == 1
    assert bare.data("value", *config, "--commit", "HEAD") == 2
    assert bare.data("value", *config, "--commit", old) == 1
    assert bare.runs() == 2
    assert (bare.git("for-each-ref"), (bare.path / "config").read_bytes()) == (refs, settings)
    assert list(bare.path.rglob("graft-tmp*")) == []
    assert os.listdir(os.environ["TMPDIR"]) == []


def test_a_detached_head(repo):
    old = two_commits(repo)
    repo.git("checkout", "-q", old)
    before = repo.snapshot()

    assert (repo.data("value"), repo.data("value", "--commit", "main")) == (1, 2)
    assert filed_under(repo, old) == ["value"]
    assert repo.snapshot() == before


def test_a_sha256_repository_is_refused_by_name(tmp_path):
    repo = Repo(tmp_path / "app")
    Repo(tmp_path).git("init", "-q", "--object-format=sha256", repo.path)
    two_commits(repo)

    assert "sha256" in refusal(repo, "value").replace("-", "")


def test_a_reftable_repository_is_refused_with_the_way_to_convert_it(repo):
    two_commits(repo)
    # Only git 2.45 and later write this format, and the declaration alone stops libgit2.
    repo.git("config", "core.repositoryformatversion", "1")
    repo.git("config", "extensions.refstorage", "reftable")

    error = refusal(repo, "value")
    assert "reftable" in error
    assert "migrate" in error


def test_a_partial_clone_names_itself_when_objects_are_missing(repo, tmp_path):
    old = two_commits(repo)
    repo.git("config", "uploadpack.allowFilter", "true")
    thin = clone(repo, tmp_path / "thin", "--filter=blob:none")
    before = thin.snapshot()

    assert thin.data("value") == 2
    error = refusal(thin, "value", "--commit", old)
    assert "partial" in error
    assert "git " in error
    assert thin.snapshot() == before


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a repository away")
def test_someone_elses_repository_needs_safe_directory(repo):
    two_commits(repo)
    subprocess.run(["chown", "-R", "12345", repo.path], check=True)

    assert "safe.directory" in refusal(repo, "value")
    Repo(Path.home()).git("config", "--global", "safe.directory", repo.path)
    assert repo.data("value") == 2

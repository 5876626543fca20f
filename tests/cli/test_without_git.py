"""graft never starts git."""

import shutil

import pytest

from tests.git.probes import two_commits
from tests.support import Repo


@pytest.mark.parametrize("git", ["absent", "recording"])
def test_every_command_works_without_git(repo, tmp_path, git):
    programs, calls = tmp_path / "bin", tmp_path / "calls"
    programs.mkdir()
    (programs / "cat").symlink_to(shutil.which("cat"))
    if git == "recording":
        for name in ("git", "git-lfs"):
            (programs / name).write_text(f'#!/bin/sh\necho "$@" >> "{calls}"\nexit 1\n')
            (programs / name).chmod(0o755)
    env = {"PATH": str(programs)}
    library = Repo.init(tmp_path / "library")
    library.commit({"part": "7\n"})
    repo.git("submodule", "add", "-q", library.path, "library")
    old = two_commits(repo, both='echo "[$(cat value), $(cat library/part)]"')
    before = repo.snapshot()

    assert repo.data("both", env=env) == [2, 7]
    assert repo.data("both", "--commit", "HEAD~1", env=env) == [1, 7]
    assert "both" in repo.graft("state", "list", env=env).stdout
    assert "main" in repo.graft("__complete", "refs", env=env).stdout
    repo.graft("state", "invalidate", "both", "--commit", old, env=env)
    assert repo.snapshot() == before
    repo.write({"value": "3\n"})
    assert repo.data("both", env=env) == [3, 7]
    library.graft("init", env=env)
    assert (library.path / "graft.yaml").exists()
    assert not calls.exists()

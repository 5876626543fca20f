"""Where git differs from the registry, `doctor` names it and `resume` mends it."""

import json
import shutil

import pytest

from tests.support import Repo
from tests.work.helpers import (
    PLAN,
    ask,
    holders,
    named_then_mended,
    plan,
    statuses,
    tasks,
    worktree,
)

pytestmark = pytest.mark.usefixtures("in_process")


@pytest.fixture
def login(app):
    return worktree(app, "login")


@pytest.mark.parametrize("by_git", [False, True], ids=["rm", "git"])
def test_a_deleted_worktree_is_abandoned(repo, login, by_git):
    login.commit({"new": "work"})
    if by_git:
        repo.git("worktree", "remove", login.path)
    else:
        shutil.rmtree(login.path)

    report = named_then_mended(repo, f"login: abandoned: {login.path} is gone")

    assert statuses(report) == {"login": "abandoned"}
    assert not login.path.exists()


def test_a_worktree_added_by_git_is_unknown(repo, login):
    repo.git("worktree", "add", "../side", "-b", "spike")
    report = named_then_mended(repo, "spike: unknown: git has it")
    assert statuses(report) == {"login": "active", "spike": "unknown"}


def test_a_task_command_finds_a_new_worktree_when_the_main_checkout_is_registered(repo):
    repo.commit({plan("login"): PLAN})
    entries = {"worktrees": {"main": {"path": ".", "branch": "main", "status": "active"}}}
    repo.write({".claude/state/worktrees.json": json.dumps(entries)})
    repo.git("worktree", "add", "../side", "-b", "login")
    side = Repo(repo.path.with_name("side"))

    side.graft("task", "done", "login/1.1")

    assert (side.path / plan("login")).read_text().startswith("- [x] 1.1")
    assert (repo.path / plan("login")).read_text() == PLAN


def test_a_moved_worktree_is_followed(repo, login):
    moved = login.path.with_name("moved")
    repo.git("worktree", "move", login.path, moved)

    report = named_then_mended(repo, f"login: moved to {moved}")

    assert statuses(report) == {"login": "active"}
    assert tasks(repo)["login/1.1"]["worktree"] == str(moved)


@pytest.mark.parametrize("absolute", [False, True], ids=["new", "as libgit2 writes it"])
def test_the_repository_can_be_moved(app, absolute):
    login = worktree(app, "login")
    if absolute:
        app.write({".git/worktrees/app-login/commondir": f"{app.path}/.git/\n"})
    moved = Repo(app.path.rename(app.path.with_name("shop")))
    if absolute:
        moved.graft("resume")

    assert "git worktree repair" in login.graft("workflow", "start", "w", status=1).stderr
    moved.git("worktree", "repair")

    assert statuses(ask(login, "resume")) == {"login": "active"}


def test_a_copy_of_the_repository_leaves_the_worktrees_of_the_original_alone(app):
    login = worktree(app, "login")
    copy = Repo(shutil.copytree(app.path, app.path.with_name("copy")))
    before = login.snapshot()

    copy.graft("task", "done", "login/1.1")
    copy.graft("worktree", "remove", "login", "--force")

    assert login.snapshot() == before
    assert "[x]" in (copy.path / plan("login")).read_text()


def test_a_stacked_branch_does_not_take_the_name_of_its_base(app):
    (login := worktree(app, "login")).commit()
    login.git("worktree", "add", "-q", "../aaa", "-b", "two")
    login.graft("task", "start", "1.1", "--by", "ann")
    shutil.rmtree(app.path / ".claude/state")
    assert statuses(ask(app, "resume")) == {"login": "active", "two": "unknown"}
    assert holders(app) == {"login/1.1": ("in_progress", "ann")}

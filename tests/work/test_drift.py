"""Where git or tasks.md differs from the state, `doctor` names it and `resume` mends it."""

import json
import shutil

import pytest

from tests.support import Repo
from tests.work.changes import (
    PLAN,
    ask,
    local,
    named_then_mended,
    plan,
    statuses,
    tasks,
    worktree,
)

TEXT = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture
def login(repo):
    repo.commit({plan("login"): PLAN, "text": TEXT})
    return worktree(repo, "login")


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


@pytest.mark.parametrize("way", ["fast-forward", "merge", "rebase", "rebased-copy", "squash"])
def test_a_branch_that_landed_is_merged_until_it_goes_on(repo, login, way):
    login.commit({"text": TEXT.replace("line 1\n", "first\n")})
    login.commit({"new": "work"})
    if way != "fast-forward":
        repo.commit({"text": TEXT.replace("line 18\n", "last\n")})
    if way == "rebase":
        login.git("rebase", "main")
    if way == "rebased-copy":
        repo.git("cherry-pick", "main..login")
    else:
        repo.git("merge", {"merge": "--no-ff", "squash": "--squash"}.get(way, "--ff-only"), "login")
    repo.commit()
    repo.commit({"new": "changed since"})

    assert statuses(named_then_mended(repo, "login: merged: ")) == {"login": "merged"}

    login.commit({"more": "work"})
    assert statuses(ask(repo, "resume")) == {"login": "active"}


@pytest.mark.parametrize("follow", ["status", "merge", "rebase"])
def test_a_branch_with_no_commits_of_its_own_is_not_merged(repo, login, follow):
    repo.commit({"other": "work"})
    login.git(follow, "main")
    repo.commit({"other": "more"})
    assert statuses(ask(repo, "resume")) == {"login": "active"}


def test_a_branch_that_landed_in_part_is_not_merged(repo, login):
    first = login.commit({"one": "1"})
    login.commit({"two": "2"})
    repo.commit({"other": "work"})
    repo.git("cherry-pick", first)
    assert statuses(ask(repo, "resume")) == {"login": "active"}


def test_a_branch_deleted_after_its_merge_is_merged(repo, login):
    login.commit({"new": "work"})
    repo.graft("resume")
    repo.git("merge", "--squash", "login")
    repo.commit()
    repo.git("worktree", "remove", "--force", login.path)
    repo.git("branch", "-D", "login")
    assert statuses(ask(repo, "resume")) == {"login": "merged"}


def test_boxes_changed_in_an_editor_decide_what_is_done(repo, login):
    login.graft("task", "done", "1.3")
    login.graft("task", "start", "1.1")
    login.write({plan("login"): PLAN.replace("[ ]", "[X]", 1)})

    report = named_then_mended(repo, "login/1.1: ticked in tasks.md", "login/1.3: open in tasks.md")

    assert [task["id"] for task in report["tasks"]["ready"]] == ["login/1.2", "login/1.3"]
    assert report["tasks"]["current"] is None
    assert local(login)["tasks_completed"] == ["login/1.1"]


def test_a_squashed_branch_that_only_catches_up_stays_merged(repo):
    repo.commit({".gitignore": ".claude/\n"})
    tree = worktree(repo, "login")
    tree.commit({"form": "1\n"})
    repo.git("merge", "-q", "--squash", "login")
    repo.commit(message="Squashed")
    assert statuses(ask(repo, "resume")) == {"login": "merged"}
    tree.git("merge", "-q", "--no-edit", "main")
    assert statuses(ask(repo, "resume")) == {"login": "merged"}
    tree.commit({"form": "2\n"})
    assert statuses(ask(repo, "resume")) == {"login": "active"}

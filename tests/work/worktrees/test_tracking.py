"""git ignores .claude/worktree-state.json, and a repository that tracks it moves over."""

import json

import pytest

from graft.git import settings
from graft.git.repository import Repository
from tests.support import Repo
from tests.work.helpers import LOCAL, PLAN, ask, details, holders, local, plan, statuses, worktree

pytestmark = pytest.mark.usefixtures("in_process")


def old_file(change, **fields):
    return {LOCAL: json.dumps({"change": change, "tasks_completed": [], **fields}, indent=2)}


@pytest.fixture
def old(app):
    """The worktree of `logs`. It and main have each committed the file since they forked."""
    app.commit({plan("logs"): PLAN, **old_file("first")})
    app.git("worktree", "add", "-q", "../app-logs", "-b", "logs")
    logs = Repo(app.path.with_name("app-logs"))
    logs.commit(old_file("logs"))
    claims = {"logs/1.1": {"status": "in_progress", "assigned_to": "ann"}}
    logs.commit(old_file("logs", claims=claims, feedback_applied=["feedback-001"]) | {"a": "a"})
    app.commit(old_file("second"))
    return logs


def test_the_users_own_exclusions_stay(app):
    app.write({".git/info/exclude": "mine"})
    worktree(app, "login").graft("resume")
    assert (app.path / ".git/info/exclude").read_text() == f"mine\n/{LOCAL}\n"
    assert "merge" not in (app.path / ".git/config").read_text()


def test_doctor_names_a_rule_that_brings_the_file_back(app):
    app.commit({".gitignore": "!*.json\n"})
    worktree(app, "login")
    assert "a `!` rule" in details(ask(app, "doctor"))


def test_an_open_branch_rebases_and_keeps_its_own_file(app, old):
    before = local(old)
    app.graft("resume")
    assert old.git("status", "--porcelain") == app.git("status", "--porcelain") == ""
    old.git("rebase", "main")
    assert local(old) == before
    assert holders(app) == {"logs/1.1": ("in_progress", "ann")}


def test_a_new_worktree_starts_clean_and_then_tells_the_truth(app, old):
    login = worktree(app, "login")
    login.graft("resume")
    assert login.git("status", "--porcelain") == ""
    login.graft("task", "done", "1.1")
    login.graft("task", "start", "1.2")
    assert login.git("diff", "--cached") == ""
    login.commit()
    app.git("merge", "logs")
    login.git("rebase", "main")
    assert (local(login)["change"], local(login)["current_task"]) == ("login", "login/1.2")
    app.git("merge", "login")
    app.git("clone", "-q", ".", "../clone")
    assert holders(Repo(app.path.with_name("clone"))) == {}


def test_a_squash_is_seen_although_main_kept_its_side(app, old):
    app.graft("resume")
    app.git("merge", "--squash", "logs")
    app.commit()
    assert statuses(ask(app, "resume")) == {"logs": "merged"}


def test_following_doctor_loses_nothing(app, old):
    assert f"git rm --cached {LOCAL}" in details(ask(app, "doctor", "--repair"))
    old.commit()
    app.git("merge", "logs")
    login = worktree(app, "login")
    app.git("rm", "-q", "--cached", LOCAL)
    app.commit()
    login.graft("task", "done", "1.1")
    login.commit()
    for tree in (old, login):
        tree.git("rebase", "main")
    app.graft("resume")
    assert ask(app, "doctor") == []
    assert local(login)["tasks_completed"] == ["login/1.1"]
    copy = json.loads((old.path / "openspec/changes/logs/work-state.logs.json").read_text())
    assert (list(copy["claims"]), copy["feedback_applied"]) == (["logs/1.1"], ["feedback-001"])


def test_the_merge_driver_changes_no_cache_key(app, old):
    app.graft("resume")
    assert "merge=" in (app.path / ".git/info/attributes").read_text()
    assert settings.outer_attributes(Repository.discover(str(app.path))) == b""


def test_doctor_speaks_of_the_merge_driver_only_as_it_is(app):
    login = worktree(app, "login")
    app.graft("resume")
    login.git("add", "-f", LOCAL)
    login.commit()
    (before,) = ask(app, "doctor")
    assert before["level"] == "note" and "until `graft doctor --repair` sets" in before["detail"]
    assert "a merge driver was set" in details(ask(app, "doctor", "--repair"))
    (after,) = ask(app, "doctor")
    assert "lacks this clone's merge driver" in after["detail"]
    login.git("rm", "-q", "--cached", LOCAL)
    login.commit()
    assert ask(app, "doctor") == []

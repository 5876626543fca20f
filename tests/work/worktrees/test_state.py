"""A worktree's own state file keeps out of git's way, and is not taken for another's."""

import shutil

import pytest

from tests.work.helpers import (
    LOCAL,
    PLAN,
    ask,
    conflict,
    local,
    plan,
    tasks,
    worktree,
)

pytestmark = pytest.mark.usefixtures("in_process")


def test_a_rebase_is_not_disturbed_and_reopens_no_task(app):
    login = worktree(app, "login")
    login.commit({"file": "two\n"})
    login.graft("task", "done", "1.1")
    login.graft("task", "start", "1.2")
    login.commit()
    app.commit({"file": "three\n"})
    conflict(login, "rebase", "main")
    login.git("add", "file")

    assert list(tasks(app, "--ready")) == ["login/1.3"]
    login.graft("feedback", "apply", ask(app, "feedback", "add", "Validate")["id"])

    assert login.git("diff", "--name-only") == ""
    assert "unfinished rebase" in app.graft("worktree", "remove", "login", status=1).stderr


def test_a_look_at_an_old_commit_can_be_left_again(app):
    login = worktree(app, "login")
    login.commit()
    login.graft("task", "done", "1.1")
    login.commit()
    login.git("checkout", "-q", "HEAD~")
    app.graft("resume")
    assert login.git("status", "--porcelain") == ""


def test_files_with_a_merge_conflict_are_left_to_the_user(app):
    for change, label in (("one", "1.1"), ("two", "1.2")):
        worktree(app, change).commit({plan("login"): PLAN.replace(f"[ ] {label}", f"[x] {label}")})
    app.git("merge", "one")
    before = tasks(app)
    conflict(app, "merge", "two")

    notes = ask(app, "resume")["notes"]

    assert ["merge conflict" in note["detail"] for note in notes] == [True]
    assert "<<<<<<<" in (app.path / plan("login")).read_text()
    assert tasks(app) == before


def test_what_another_clone_applied_hides_no_feedback(app):
    app.commit({LOCAL: '{"change": "theirs", "feedback_applied": ["feedback-001"]}'})
    app.write({".claude/state/feedback-log.json": '{"entries": [{"id": "feedback-001"}]}'})
    login = worktree(app, "login")
    assert len(ask(login, "feedback", "list", "--pending")) == 1
    login.graft("task", "done", "1.1")
    assert local(login)["feedback_applied"] == []


def test_the_file_of_another_change_says_nothing_of_feedback_here(app):
    login, other = worktree(app, "login"), worktree(app, "other")
    app.graft("feedback", "add", "Validate")
    other.graft("feedback", "apply", "1")
    shutil.copy(other.path / LOCAL, login.path / LOCAL)
    for _ in range(2):
        assert len(ask(login, "feedback", "list", "--pending")) == 1
        app.graft("resume")

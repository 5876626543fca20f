"""Which checkout's copy of a tasks.md counts."""

import pytest

from tests.support import Repo
from tests.work.helpers import (
    LOCAL,
    PLAN,
    ask,
    plan,
    statuses,
    tasks,
    worktree,
)

pytestmark = pytest.mark.usefixtures("in_process")


def test_an_old_worktree_brings_back_no_renamed_change(app):
    other = worktree(app, "other")
    other.commit({plan("new"): "- [ ] 1 New\n"})
    app.git("mv", "openspec/changes/login", "openspec/changes/signin")
    app.commit()
    assert {task["change"] for task in tasks(app).values()} == {"new", "signin"}


def test_a_merged_worktree_brings_back_no_archived_change(app):
    worktree(app, "login").commit({"new": "work"})
    app.git("merge", "login")
    app.commit({plan("login"): None, plan("archive/2026-01-01-login"): PLAN})
    assert ask(app, "resume")["tasks"]["total"] == 0


def test_in_a_bare_repository_the_default_branch_stands_for_the_main_checkout(app):
    app.commit({LOCAL: '{"change": "landed"}'})
    app.git("clone", "-q", "--bare", ".", "../bare.git")
    bare, main = Repo(app.path.with_name("bare.git")), Repo(app.path.with_name("main"))
    bare.git("worktree", "add", "-q", "../hotfix", "-b", "hotfix")
    bare.git("worktree", "add", "-q", "../main", "main")
    main.graft("task", "done", "login/1.1")
    assert statuses(ask(main, "resume"))["main"] == "unknown"
    assert "[x]" in (main.path / plan("login")).read_text()


def test_a_sparse_main_checkout_drops_no_change(app):
    other = worktree(app, "other")
    app.git("sparse-checkout", "set", "src")
    assert len(tasks(other)) == 3

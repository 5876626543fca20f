"""When a worktree's branch counts as merged."""

import pytest

from tests.work.helpers import (
    PLAN,
    ask,
    named_then_mended,
    plan,
    statuses,
    worktree,
)

pytestmark = pytest.mark.usefixtures("in_process")


TEXT = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture
def login(repo):
    repo.commit({plan("login"): PLAN, "text": TEXT})
    return worktree(repo, "login")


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


def test_a_merge_that_is_undone_is_no_merge(app):
    worktree(app, "login").commit({"new": "work"})
    app.git("merge", "--no-ff", "login")
    assert statuses(ask(app, "resume")) == {"login": "merged"}
    app.git("reset", "-q", "--hard", "ORIG_HEAD")
    assert "unmerged commits" in app.graft("worktree", "remove", "login", status=1).stderr
    assert statuses(ask(app, "resume")) == {"login": "active"}


def test_a_merged_worktree_on_a_new_branch_is_active(app):
    (login := worktree(app, "login")).commit({"new": "work"})
    app.git("merge", "login")
    assert statuses(ask(app, "resume")) == {"login": "merged"}
    login.git("switch", "-qc", "next")
    assert statuses(ask(app, "resume")) == {"login": "active"}

"""Shared context, and that of a change."""

import pytest

from tests.work.helpers import ask, put, stored


def test_a_worktree_adds_to_its_own_change(repo):
    repo.commit()
    repo.graft("worktree", "add", "login")
    for _ in range(2):
        repo.graft("context", "add", "--decision", "cookies", "--file", "a.py", cwd="../app-login")
    assert stored(repo, "context/login.json") == {
        "change_name": "login",
        "decisions_made": ["cookies"],
        "files_touched": ["a.py"],
        "notes": [],
    }
    assert "Decisions of login\n  cookies" in repo.graft("context", "show", "login").stdout
    assert "no change's worktree" in repo.graft("context", "add", "--note", "x", status=1).stderr


def test_a_preference_names_feedback_that_exists(repo):
    repo.graft("feedback", "add", "x")
    add = ("context", "add", "--preference", "tabs", "--pattern", "width=4", "--from-feedback")
    assert "Nearest: feedback-001" in repo.graft(*add, "feedback-002", status=1).stderr
    shared = ask(repo, *add, "feedback-001")["shared"]
    [found] = shared["user_preferences"]["discovered"]
    assert (found["preference"], found["from_feedback"]) == ("tabs", "feedback-001")
    assert stored(repo, "context/shared.json")["common_patterns"] == {"width": 4}


@pytest.mark.usefixtures("in_process")
def test_a_partial_hand_written_file_is_added_to(repo):
    put(repo, {"context/login.json": {"notes": [{"mine": 1}], "owner": "ann"}})
    repo.graft("context", "add", "login", "--note", "new")
    record = stored(repo, "context/login.json")
    assert (record["notes"], record["owner"]) == ([{"mine": 1}, "new"], "ann")


@pytest.mark.parametrize(("name", "cause"), [("shared", "reserved"), ("../w", "cannot name")])
@pytest.mark.usefixtures("in_process")
def test_reserved_and_escaping_names(repo, name, cause):
    assert cause in repo.graft("context", "add", name, "--note", "x", status=1).stderr
    assert list(repo.path.rglob("*.json")) == []

"""Names that would escape the state directory, and values that are credentials."""

import pytest

from tests.work.helpers import (
    state,
)

pytestmark = pytest.mark.usefixtures("in_process")


TOKEN = "ghp_" + "a1" * 18


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("worktrees", "is reserved"),
        ("Last-Completion", "is reserved"),
        ("../out", "cannot name"),
        (".hidden", "cannot name"),
        ("", "cannot name"),
        ("x" * 300, "cannot name"),
    ],
)
def test_reserved_and_escaping_names(repo, name, cause):
    assert cause in repo.graft("workflow", "start", name, status=1).stderr
    assert list(repo.path.rglob("*.json")) == []


@pytest.mark.parametrize(
    "args",
    [
        ["workflow", "start", "w", "--set", f"token={TOKEN}"],
        ["workflow", "start", "w", "--next", f"log in with\n{TOKEN}"],
        ["feedback", "add", "x", "--quote", "-----BEGIN RSA PRIVATE KEY----- abc"],
        ["context", "add", "login", "--note", f"key:\t{TOKEN}"],
    ],
)
def test_credentials_are_refused_and_not_echoed(repo, args):
    error = repo.graft(*args, status=1).stderr
    assert "looks like a credential" in error
    assert TOKEN not in error
    assert not state(repo).exists()

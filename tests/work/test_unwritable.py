"""Work goes on where the state directory cannot be created, locked or written."""

import errno
import functools
import json
import os

import pytest

from graft.system import files
from graft.work.tasks import checklist
from tests.work.helpers import PLAN, ask, plan, put, state, tasks, tree, worktree


def refuse(monkeypatch, directory, functions, code):
    """Have functions of `files` fail below a directory. Modes would not stop a test run by root."""

    def refusing(real, path, *args, **options):
        if files.within(path, str(directory)):
            raise OSError(code, os.strerror(code), path)
        return real(path, *args, **options)

    for name in functions:
        monkeypatch.setattr(files, name, functools.partial(refusing, getattr(files, name)))


OBSTACLES = {
    "read-only": (["replacing"], errno.EROFS),
    "full": (["replacing"], errno.ENOSPC),
    "no locks": (["directory_lock"], errno.ENOLCK),
    "another's files": (["replacing", "read"], errno.EACCES),
    "another's directory": (["replacing", "read", "names_in", "directory_lock"], errno.EACCES),
}


@pytest.fixture(params=[*OBSTACLES, "a file"])
def login(request, app, in_process, monkeypatch):
    """The worktree of a change, after the state directory has become unusable."""
    login = worktree(app, "login")
    login.graft("task", "start", "1.3", "--by", "ann")
    if request.param == "a file":
        files.remove(str(state(app)))
        state(app).write_text("mine")
    else:
        refuse(monkeypatch, state(app), *OBSTACLES[request.param])
    return login


def test_boxes_change_with_a_warning(app, login):
    before = tree(app.path / ".claude")
    assert "nothing is recorded" in login.graft("task", "done", "1.1").stderr
    assert (login.path / plan("login")).read_text() == PLAN.replace("[ ]", "[x]", 1)
    assert "nothing is recorded" in login.graft("task", "reopen", "1.1").stderr
    assert (login.path / plan("login")).read_text() == PLAN
    assert tree(app.path / ".claude") == before


def test_commands_that_look_still_answer(login):
    assert tasks(login)["login/1.3"]["assigned_to"] == "ann"
    assert ask(login, "task", "next")["id"] == "login/1.1"
    assert ask(login, "resume")["tasks"]["total"] == 3
    for command in (
        "task graph",
        "workflow list",
        "feedback list",
        "context show",
        "worktree list",
    ):
        login.graft(*command.split())


def test_a_change_that_would_be_lost_fails(login):
    before = tree(login.path)
    for command in (
        "task start 1.1",
        "task next --claim",
        "task block 1.1",
        "task reopen 1.3",
        "feedback add x",
        "workflow start w",
    ):
        done = login.graft(*command.split(), status=1)
        assert "error: cannot" in done.stderr
        assert done.stdout == ""
    assert tree(login.path) == before


def test_a_task_with_no_box_is_not_done_in_vain(app, in_process, monkeypatch):
    app.graft("task", "add", "release", "Ship")
    refuse(monkeypatch, state(app), *OBSTACLES["full"])
    assert "No space left" in app.graft("task", "done", "release", status=1).stderr


def test_a_corrupt_file_stays_if_it_cannot_be_copied(app, in_process, monkeypatch):
    app.graft("resume")
    put(app, {"dependency-graph.json": b"{"})
    refuse(monkeypatch, state(app), *OBSTACLES["full"])
    assert "kept as" not in app.graft("task", "done", "login/1.1").stderr
    assert (state(app) / "dependency-graph.json").read_bytes() == b"{"


def test_a_worktree_that_cannot_be_written_does_not_undo_a_claim(app, in_process, monkeypatch):
    refuse(monkeypatch, worktree(app, "login").path, *OBSTACLES["read-only"])
    assert "Read-only" in app.graft("task", "start", "login/1.1", "--by", "ann").stderr
    assert tasks(app)["login/1.1"]["assigned_to"] == "ann"


def test_the_hook_answers_and_doctor_names_the_cause(app):
    app.write({".claude/state": "mine"})
    told = json.loads(app.graft("hook", "run").stdout)["hookSpecificOutput"]["additionalContext"]
    assert "login/1.1" in told
    assert "not a directory" in told
    assert [row["event"] for row in ask(app, "doctor", status=3)] == ["unwritable"]
    app.graft("task", "done", "login/1.1")
    state(app).unlink()
    assert ask(app, "resume")["lost"] == []


def test_state_that_could_never_be_created_is_no_loss(app, in_process, monkeypatch):
    app.git("worktree", "add", "-q", "-b", "login", "../app-login")
    with monkeypatch.context() as sandbox:
        refuse(sandbox, app.path, ["make_private", "replacing"], errno.EPERM)
        app.graft("task", "done", "login/1.1", cwd="../app-login")
    report = ask(app, "resume")
    assert (report["lost"], report["tasks"]["completed"]) == ([], 1)


def test_a_tick_keeps_one_made_since_the_file_was_read(app):
    first, second = (checklist.read(str(app.path / plan("login"))) for _ in range(2))
    checklist.tick(first, "1.1", True)
    checklist.tick(second, "1.3", True)
    assert (app.path / plan("login")).read_text().count("[x]") == 2


def test_callers_without_the_lock_lose_no_tick(repo):
    labels = [f"1.{number}" for number in range(6)]
    repo.commit({plan("c"): "".join(f"- [ ] {label} Task\n" for label in labels)})
    repo.write({".claude/state": "mine"})
    for process in [repo.start("task", "done", f"c/{label}") for label in labels]:
        assert "warning" in process.communicate()[1]
        assert process.returncode == 0
    assert (repo.path / plan("c")).read_text().count("[x]") == len(labels)

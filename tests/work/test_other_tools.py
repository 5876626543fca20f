"""Files that another tool keeps in the state directory."""

import pytest

from tests.work.helpers import ask, put, state, stored

pytestmark = pytest.mark.usefixtures("in_process")

OVER = [
    ("idle", {"workflow": None, "current_phase": None, "history": []}),
    ("idle", {"workflow": "", "currentPhase": "", "next_steps": []}),
    ("idle", {"workflow": "w", "current_phase": "IDLE"}),
    ("idle", {"workflow": "w", "status": "idle"}),
    ("idle", {"workflow": "w", "active": False}),
    ("cancelled", {"workflow": "w", "status": "cancelled"}),
    ("completed", {"workflow": "w", "status": "✅ Complete"}),
    ("completed", {"workflow": "w", "phase": "done"}),
    ("completed", {"workflow": "w", "state": "finished", "current_phase": 2}),
    ("completed", {"workflow": "w", "completed": True}),
    ("completed", {"workflow": "w", "completed_at": "2026-01-02"}),
    ("completed", {"current_phase": 2, "total_phases": 2, "phases_completed": [1, 2]}),
    ("completed", {"current_phase": 3, "total_phases": 2}),
    ("completed", {"current_phase": None, "phases_completed": ["a"], "phases_pending": []}),
    ("completed", {"workflow": "w", "phases": {"a": {"status": "done"}, "b": "completed"}}),
    ("completed", {"workflow": "w", "phases": ["a", "b"], "completed_phases": ["a", "b"]}),
]
UNFINISHED = [
    {"workflow": "w"},
    {"phase": 1},
    {"current_phase": 0},
    {"workflow": None, "current_phase": None, "next_steps": ["Go on"]},
    {"workflow": None, "current_phase": None, "status": "in_progress"},
    {"workflow": "w", "completed_at": None, "phases": []},
    {"workflow": "w", "phases": [{"status": "done"}, {"status": "pending"}]},
    {"current_phase": 2, "total_phases": 2, "phases_completed": [1], "phases_pending": []},
    {"current_phase": "b", "phases_completed": ["a"], "phases_pending": []},
    {"status": "in_progress", "total_phases": 1, "phases_completed": [1]},
]


def test_idle_and_finished_workflows_are_not_in_flight(repo):
    put(repo, {f"{at:02}.json": fields for at, (_, fields) in enumerate(OVER)})
    put(repo, {"current-task.json": {"task_id": "17", "status": "done"}})
    assert [view["status"] for view in ask(repo, "workflow", "list")] == [s for s, _ in OVER]
    assert repo.graft("resume").stdout.startswith("Nothing is in flight.")


def test_unfinished_workflows_stay_in_progress(repo):
    put(repo, {f"{at}.json": fields for at, fields in enumerate(UNFINISHED)})
    shown = ask(repo, "resume")["workflows"]
    assert [view["status"] for view in shown] == ["in_progress"] * len(UNFINISHED)


def test_phase_is_read_and_kept_up_to_date(repo):
    put(repo, {"w.json": {"workflow": "w", "phase": 1, "total_phases": 3}})
    assert "w: phase 1 of 3" in repo.graft("resume").stdout
    repo.graft("workflow", "update", "w", "--phase", 2)
    assert stored(repo, "w.json")["phase"] == 2


@pytest.mark.parametrize(
    "theirs",
    [
        {"task_id": "17", "status": "in_progress", "brief": "precious"},
        {"task_id": 17},
        {"task_id": None, "description": "precious"},
        {"task": "precious"},
    ],
)
def test_anothers_current_task_is_copied_once(app, theirs):
    put(app, {"current-task.json": theirs})
    for command in ("list", "start login/1.1", "start login/1.3", "done login/1.3"):
        app.graft("task", *command.split())
    app.graft("task", "done", "login/1.1")
    app.graft("task", "start", "login/1.2")
    assert [path.name for path in state(app).glob("*.kept*")] == ["current-task.json.kept"]
    assert stored(app, "current-task.json.kept") == theirs

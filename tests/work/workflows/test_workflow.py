"""Workflow files that were written by hand."""

import pytest

from tests.work.helpers import (
    ask,
    put,
    stored,
)

pytestmark = pytest.mark.usefixtures("in_process")


def test_hand_written_files_are_read_in_all_their_forms(repo):
    put(
        repo,
        {
            "status.json": {"status": "in_progress"},
            "phase.json": {"phase_status": "paused", "current_phase": "2", "total_phases": "4"},
            "camel.json": {"currentPhase": 3, "last_update": "2026-01-02"},
            "null.json": {"workflow": "x", "current_phase": None, "last_update": ""},
            "words.json": {"status": "awaiting review", "last_update": "2026-01-02T03:04:05"},
            "bom.json": b'\xef\xbb\xbf{"status": "In Progress", "next_steps": "one"}',
            "midway.json": {"phase_status": "completed", "current_phase": 1, "total_phases": 2},
            "over.json": {"workflow": "over", "status": "done"},
        },
    )
    found = {view["name"]: view for view in ask(repo, "resume")["workflows"]}
    assert {name: (view["status"], view["current_phase"]) for name, view in found.items()} == {
        "status": ("in_progress", None),
        "phase": ("paused", 2),
        "camel": ("in_progress", 3),
        "null": ("in_progress", None),
        "words": ("awaiting review", None),
        "bom": ("in_progress", None),
        "midway": ("in_progress", 1),
    }
    assert found["camel"]["last_update"] == "2026-01-02T00:00:00Z"
    assert found["words"]["last_update"] == "2026-01-02T03:04:05Z"
    assert found["bom"]["next_steps"] == ["one"]


def test_an_update_keeps_what_it_does_not_know(repo):
    own = {"ticket": 10**30, "worktree": "login", "phases_completed": ["design"]}
    put(repo, {"w.json": {"workflow": "w", "context": {"a": 1}, **own}})
    repo.graft("workflow", "update", "w", "--phase", 2, "--set", "b=007", "--set", "c=[1]")
    record = stored(repo, "w.json")
    assert {key: record[key] for key in own} == own
    assert record["context"] == {"a": 1, "b": "007", "c": [1]}


def test_context_of_another_form_is_replaced_only_with_a_copy(repo):
    put(repo, {"w.json": {"workflow": "w", "context": "my notes"}})
    assert ask(repo, "workflow", "update", "w", "--set", "a=1")["context"] == {"a": 1}
    assert stored(repo, "w.json.kept")["context"] == "my notes"


@pytest.mark.parametrize("odd", [None, True, -1.5, "a\0\ud800", [[], None], {"a": {}}], ids=ascii)
def test_odd_types_in_every_field(repo, odd):
    repo.commit()
    fields = """workflow status phase_status current_phase total_phases started_at last_update
        next_steps context description plan_file phases_completed files_modified agents commit
        branch start_commit checkpoint_in"""
    put(repo, {"w.json": dict.fromkeys(fields.split(), odd)})
    is_idle = odd is None
    assert ("  w: " in repo.graft("resume").stdout) != is_idle
    assert repo.graft("workflow", "show", "w").stdout.startswith("w: ")
    assert ask(repo, "workflow", "finish", "w")["status"] == "success"


def test_numbers_that_a_float_would_alter_survive_an_update(repo):
    numbers = ["1e999", "0.12345678901234567890123", "123456789012345678901234567890"]
    path = repo.path / ".claude/state/w.json"
    repo.write({path: f'{{"workflow": "w", "kept": [{", ".join(numbers)}]}}'})
    repo.graft("workflow", "update", "w", "--phase", "2")
    assert f'"kept":[{",".join(numbers)}]' in "".join(path.read_text().split())

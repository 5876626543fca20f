"""The graph follows tasks.md, and takes in what was written by hand."""

import json
import shutil

import pytest

from tests.work.helpers import (
    GRAPH,
    PLAN,
    ask,
    holders,
    local,
    named_then_mended,
    plan,
    state,
    stored,
    tasks,
    worktree,
    write_graph,
)

pytestmark = pytest.mark.usefixtures("in_process")


def test_boxes_changed_in_an_editor_decide_what_is_done(app):
    login = worktree(app, "login")
    login.graft("task", "done", "1.3")
    login.graft("task", "start", "1.1")
    login.write({plan("login"): PLAN.replace("[ ]", "[X]", 1)})

    report = named_then_mended(app, "login/1.1: ticked in tasks.md", "login/1.3: open in tasks.md")

    assert [task["id"] for task in report["tasks"]["ready"]] == ["login/1.2", "login/1.3"]
    assert report["tasks"]["current"] is None
    assert local(login)["tasks_completed"] == ["login/1.1"]


@pytest.mark.parametrize("loss", ["corrupt", "deleted"])
def test_claims_and_blocks_survive_a_repair(app, loss):
    login = worktree(app, "login")
    login.graft("task", "start", "1.1", "--by", "ann")
    login.graft("task", "block", "1.3", "--reason", "needs a key")
    if loss == "corrupt":
        (state(app) / GRAPH).write_text('{"tasks": {')
    else:
        shutil.rmtree(state(app))

    found = ask(app, "resume")["tasks"]

    assert [(t["id"], t["assigned_to"]) for t in found["in_progress"]] == [("login/1.1", "ann")]
    assert [(t["id"], t["reason"]) for t in found["blocked"]] == [("login/1.3", "needs a key")]
    assert found["ready"] == []


def test_a_hand_written_graph_is_read_and_its_own_fields_are_kept(repo):
    written = {
        "a": {"status": "completed", "owner": "ann"},
        "b": {"status": "", "depends_on": "a", "blocks": ["c"]},
        "c": {},
        "d": {"depends_on": None, "status": "in review", "blocks": ["b"]},
        "note": "no task",
    }
    write_graph(repo, written, version=2)

    assert list(tasks(repo, "--ready")) == ["b"]
    assert "now ready: c" in repo.graft("task", "done", "b").stdout

    kept = stored(repo, GRAPH)
    assert (kept["version"], kept["tasks"]["note"]) == (2, "no task")
    assert (kept["tasks"]["a"]["owner"], kept["tasks"]["d"]["status"]) == ("ann", "in review")
    assert "no longer blocks b" in stored(repo, "log.jsonl")["detail"]


def test_a_hand_written_cycle_or_unknown_id_is_reported_and_blocks_no_work(repo):
    needs = {"a": ["b"], "b": ["a"], "c": ["ghost"]}
    write_graph(repo, {id: {"depends_on": each} for id, each in needs.items()})

    done = repo.graft("task", "list", "--ready", "--json")

    assert [task["id"] for task in json.loads(done.stdout)] == ["a", "c"]
    assert "a -> b -> a" in done.stderr
    assert "depends on ghost" in done.stderr
    assert {id: t["depends_on"] for id, t in stored(repo, GRAPH)["tasks"].items()} == needs


def test_a_claim_or_a_completion_written_by_hand_counts(app):
    write_graph(app, {"a": {"status": "Done"}, "b": {"depends_on": ["a"]}})
    claim = {"task_id": "login/1.3", "status": "in_progress", "assigned_to": "ann"}
    app.graft("task", "start", "login/1.1")
    current = stored(app, "current-task.json") | claim
    (state(app) / "current-task.json").write_text(json.dumps(current))

    found = tasks(app)

    assert (found["b"]["ready"], found["login/1.3"]["assigned_to"]) == (True, "ann")
    assert stored(app, "current-task.json")["task_id"] == "login/1.3"

    graph = stored(app, GRAPH)
    graph["tasks"]["login/1.3"].update(status="pending", assigned_to=None, started_at=None)
    (state(app) / GRAPH).write_text(json.dumps(graph))
    assert tasks(app)["login/1.3"]["ready"]


def test_the_ticks_of_another_branch_end_no_claim_or_block(app):
    app.git("switch", "-qc", "review")
    app.commit({plan("login"): PLAN.replace("[ ]", "[x]")})
    app.git("switch", "-q", "main")
    app.graft("task", "start", "login/1.1", "--by", "ann")
    app.graft("task", "block", "login/1.3", "--reason", "legal")
    before = tasks(app)

    app.git("switch", "-q", "review")
    assert {task["status"] for task in tasks(app).values()} == {"completed"}
    app.git("switch", "-q", "main")

    assert tasks(app) == before


def test_claims_of_two_changes_in_one_checkout_survive_a_repair(app):
    app.commit({plan("pay"): "- [ ] 1 Pay\n"})
    app.graft("task", "start", "login/1.1", "--by", "ann")
    app.graft("task", "start", "pay/1", "--by", "bob")
    shutil.rmtree(app.path / ".claude/state")
    assert list(holders(app)) == ["login/1.1", "pay/1"]

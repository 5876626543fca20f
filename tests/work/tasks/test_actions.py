"""`graft task`."""

import json

import pytest

from tests.work.helpers import (
    GRAPH,
    PLAN,
    ask,
    local,
    plan,
    state,
    stored,
    tasks,
    worktree,
)


def test_two_worktrees_share_one_graph_and_each_ticks_its_own_copy(app):
    app.commit({plan("search"): "- [ ] 1 Index (depends on login/1.1)\n- [ ] 2 Box\n"})
    login, search = worktree(app, "login"), worktree(app, "search")

    def claim(tree):
        return ask(tree, "task", "next", "--claim", "--by", tree.path.name)["id"]

    assert [claim(search), claim(login), claim(search)] == ["search/2", "login/1.1", "login/1.3"]
    assert "no task is ready" in login.graft("task", "next", "--claim", status=3).stderr
    assert tasks(login) == tasks(search)
    assert local(login)["current_task"] == "login/1.3"

    said = search.graft("task", "done", "login/1.1", "--output", '{"rows": 3}').stdout

    assert "now ready: search/1, login/1.2" in said
    assert (login.path / plan("login")).read_text() == PLAN.replace("[ ]", "[x]", 1)
    assert [(tree.path / plan("login")).read_text() for tree in (app, search)] == [PLAN, PLAN]
    assert local(login)["tasks_completed"] == ["login/1.1"]
    assert local(login)["tasks_remaining"] == ["login/1.2", "login/1.3"]
    task = stored(app, GRAPH)["tasks"]["login/1.1"]
    assert (task["status"], task["output"]) == ("completed", {"rows": 3})
    assert (task["blocks"], task["worktree"]) == (["login/1.2", "search/1"], str(login.path))
    assert ask(login, "task", "reopen", "1.1")["status"] == "pending"
    assert (login.path / plan("login")).read_text() == PLAN


def test_a_claim_holds_until_it_is_taken_over_or_finished(app):
    assert "waits for login/1.1" in app.graft("task", "start", "login/1.2", status=3).stderr
    app.graft("task", "start", "login/1.1", "--by", "ann")
    refusal = app.graft("task", "start", "login/1.1", "--by", "bob", status=1).stderr
    assert "already claimed by ann" in refusal
    app.graft("task", "start", "login/1.1", "--by", "bob", "--force")
    current = stored(app, "current-task.json")
    assert (current["task_id"], current["assigned_to"]) == ("login/1.1", "bob")
    assert (current["change_name"], current["status"]) == ("login", "in_progress")
    app.graft("task", "done", "login/1.1")
    assert stored(app, "current-task.json")["task_id"] is None
    assert "is completed" in app.graft("task", "start", "login/1.1", status=1).stderr


@pytest.mark.usefixtures("in_process")
def test_a_cycle_is_refused_spelled_out_and_logged(app):
    app.graft("task", "add", "ship", "Ship it", "--after", "login/1.2")
    before = stored(app, GRAPH)

    said = app.graft("task", "depend", "login/1.1", "--after", "ship", status=1).stderr

    assert "login/1.1 -> ship -> login/1.2 -> login/1.1" in said
    assert stored(app, "log.jsonl")["event"] == "cycle-refused"
    assert "a -> a" in app.graft("task", "add", "a", "A", "--after", "a", status=1).stderr
    assert stored(app, GRAPH) == before


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["done", "login/1.4"], "Nearest: login/1."),
        (["start", "1.2"], "Nearest: login/1.2"),
        (["add", "a", "A", "--after", "logn/1.1"], "unknown task 'logn/1.1'"),
        (["next", "--change", "logn"], "Nearest: login"),
        (["add", "login/1.1", "Again"], "already exists"),
        (["add", "../a", "A"], "cannot be a task's id"),
        (["remove", "login/1.1"], plan("login")),
        (["done", "login/1.1", "--output", "{"], "--output is not JSON"),
    ],
)
@pytest.mark.usefixtures("in_process")
def test_bad_input_names_its_cause_and_changes_nothing(app, args, cause):
    assert cause in app.graft("task", *args, status=1).stderr
    assert app.git("status", "--porcelain") == ""
    assert not (state(app) / GRAPH).exists()


def test_done_with_check_judges_the_worktree_of_the_task(app):
    app.define({"n": {"run": "cat n"}}, checks={"few": {"query": "n", "value": ".", "max": 1}})
    app.commit({"n": "0"})
    login = worktree(app, "login")
    login.commit({"n": "2"})

    assert "breached" in app.graft("task", "done", "login/1.1", "--check", status=3).stderr
    assert (login.path / plan("login")).read_text() == PLAN
    app.graft("task", "add", "login/extra", "By hand")
    app.graft("task", "done", "login/extra", "--check", status=3)
    login.commit({"n": "1"})
    assert ask(app, "task", "done", "login/1.1", "--check")["status"] == "completed"


def test_graph_shows_what_can_run_in_parallel(app):
    app.graft("task", "add", "ship", 'Say "go"', "--after", "login/1.2", "--after", "login/1.3")

    waves = json.loads(app.graft("task", "graph", "--format", "json").stdout)["waves"]
    assert waves == [["login/1.1", "login/1.3"], ["login/1.2"], ["ship"]]
    assert stored(app, GRAPH)["execution_order"] == [id for wave in waves for id in wave]
    assert app.graft("task", "graph").stdout.startswith("Wave 1: 2 in parallel\n")
    mermaid = app.graft("task", "graph", "--format", "mermaid").stdout.splitlines()
    assert mermaid[4:] == [
        '  t3["ship (waiting): Say #34;go#34;"]',
        "  t0 --> t2",
        "  t2 --> t3",
        "  t1 --> t3",
    ]


def test_removing_a_task_frees_those_that_waited_for_it(app):
    app.graft("task", "add", "key", "Get a key")
    app.graft("task", "depend", "login/1.1", "--after", "key")
    assert list(tasks(app, "--ready")) == ["login/1.3", "key"]
    app.graft("task", "remove", "key")
    assert list(tasks(app, "--ready")) == ["login/1.1", "login/1.3"]


def test_an_added_dependency_can_be_removed_but_not_one_from_the_file(app):
    app.graft("task", "depend", "login/1.3", "--after", "login/1.1")
    assert list(tasks(app, "--status", "waiting")) == ["login/1.2", "login/1.3"]

    def remove(id, status):
        return app.graft("task", "depend", id, "--remove", "--after", "login/1.1", status=status)

    remove("login/1.3", 0)
    assert list(tasks(app, "--status", "ready")) == ["login/1.1", "login/1.3"]
    assert "does not depend on" in remove("login/1.3", 1).stderr
    assert plan("login") in remove("login/1.2", 1).stderr


@pytest.mark.usefixtures("in_process")
def test_values_come_back_with_all_their_digits(app):
    value = "[1e400,12345678901234567890123,0.12345678901234567890123]"
    app.graft("task", "done", "login/1.1", "--output", value)
    app.graft("workflow", "start", "w", "--set", f"list={value}")
    app.graft("workflow", "pause", "w", "--set", "commit=123e456")
    for shown in (("task", "list"), ("workflow", "show", "w")):
        assert value in "".join(app.graft(*shown, "--json").stdout.split())
    assert ask(app, "workflow", "show", "w")["context"]["commit"] == "123e456"

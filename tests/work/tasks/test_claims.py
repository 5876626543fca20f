"""Leases, the ages of claims, and `--by`."""

import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.work.helpers import (
    GRAPH,
    LOCAL,
    PLAN,
    ask,
    days_ago,
    holders,
    local,
    plan,
    put,
    state,
    stored,
    tasks,
    worktree,
)

ID, CURRENT = "login/1.1", "current-task.json"


@pytest.fixture
def wait(monkeypatch, in_process):
    """Move the clock of the commands forward by some minutes."""

    def wait(minutes):
        before = time.time
        monkeypatch.setattr(time, "time", lambda: before() + minutes * 60)

    return wait


def logged(repo, event):
    path = state(repo) / "log.jsonl"
    lines = map(json.loads, path.read_text().splitlines() if path.exists() else ())
    return [line["detail"] for line in lines if line["event"] == event]


def claim(repo, by, *options, id=ID):
    return ask(repo, "task", "start", id, "--by", by, *options)


def test_only_a_claim_with_a_lease_expires_and_it_is_logged_once(app, wait):
    claim(app, "bob", id="login/1.3")
    claim(app, "ann", "--lease", "30m")
    wait(29)
    assert not tasks(app)[ID]["ready"]
    wait(2)
    for _ in range(2):  # a command that fails stores the expiry too
        said = app.graft("task", "renew", ID, "--by", "ann", status=1).stderr
        assert "the claim of ann expired 1 minute ago" in said
    assert tasks(app)[ID]["ready"]
    assert stored(app, CURRENT)["task_id"] is None
    assert len(logged(app, "claim-expired")) == 1
    assert ask(app, "task", "next", "--claim", "--by", "cy")["lost_claim"]["assigned_to"] == "ann"
    wait(100_000)
    assert holders(app) == {ID: ("in_progress", "cy"), "login/1.3": ("in_progress", "bob")}


def test_renewing_keeps_the_length_and_the_age(app, wait):
    started = claim(app, "ann", "--lease", "30m")["started_at"]
    claim(app, "ann", id="login/1.3")
    wait(20)
    assert app.graft("task", "renew", "--by", "ann").stdout.splitlines() == [
        "login/1.1: lease ends in 30 minutes",
        "login/1.3: has no lease, so it never expires",
    ]
    wait(20)
    renewed = ask(app, "task", "renew", ID, "--lease", "2h")
    assert (renewed["started_at"], renewed["lease"]["seconds"]) == (started, 7200)
    wait(121)
    said = app.graft("task", "renew", "--by", "ann").stderr
    assert "login/1.1: the claim of ann expired" in said
    assert "bob holds no task" in app.graft("task", "renew", "--by", "bob", status=1).stderr


@pytest.mark.parametrize("lose", [lambda s: (s / GRAPH).unlink(), shutil.rmtree])
@pytest.mark.parametrize("seen", [False, True])
def test_a_lease_survives_a_repair_and_an_expired_claim_does_not(app, wait, lose, seen):
    login = worktree(app, "login")
    claim(login, "ann", "--lease", "30m")
    wait(20)
    login.graft("task", "renew", "1.1")
    wait(20)
    lose(state(app))
    app.graft("resume")
    assert holders(app) == {ID: ("in_progress", "ann")}
    wait(11)
    if seen:
        assert holders(app) == {}
    lose(state(app))
    app.graft("resume")
    assert tasks(app)[ID]["ready"]


def test_an_old_current_task_does_not_bring_the_claim_back(app, wait):
    claim(app, "ann", "--lease", "1m")
    old = stored(app, CURRENT)
    wait(2)
    assert holders(app) == {}
    put(app, {CURRENT: old})
    assert holders(app) == {}
    assert len(logged(app, "claim-expired")) == 1


def test_a_claim_cut_short_keeps_its_lease_and_one_by_hand_inherits_none(app, wait):
    tasks(app)
    before = stored(app, GRAPH)
    claim(app, "ann", "--lease", "1m")
    put(app, {GRAPH: before})
    assert tasks(app)[ID]["lease"]["seconds"] == 60
    put(app, {CURRENT: stored(app, CURRENT) | {"task_id": "login/1.3", "assigned_to": "bob"}})
    wait(2)
    assert holders(app) == {"login/1.3": ("in_progress", "bob")}


@pytest.mark.parametrize("verb", ["block", "reopen", "done"])
def test_a_lease_ends_with_its_claim(app, wait, verb):
    claim(app, "ann", "--lease", "1m")
    after = ask(app, "task", verb, ID)
    wait(2)
    assert "lease" not in after
    assert tasks(app)[ID] == after


def test_a_takeover_is_logged_and_the_old_holder_is_refused(app, wait):
    claim(app, "ann", "--lease", "5h")
    wait(125)
    assert "ann, 2 hours ago" in app.graft("task", "start", ID, status=1).stderr
    assert "lease" not in claim(app, "bob", "--force")
    (line,) = logged(app, "claim-taken-over")
    assert "bob took it over" in line and "ann, 2 hours ago" in line
    for command in (["done", ID, "--by", "ann"], ["renew", ID, "--by", "ann"], ["renew", ID]):
        said = app.graft("task", *command, status=1).stderr
        assert "claimed by bob" in said and "the claim of ann was taken over" in said
    assert (app.path / plan("login")).read_text() == PLAN
    assert [list(tasks(app, "--by", by)) for by in ("ann", "bob")] == [[], [ID]]
    app.graft("task", "done", ID, "--by", "bob", "--output", "1")
    late = app.graft("task", "done", ID, "--by", "ann", "--output", "2")
    assert "bob completed it first" in late.stderr
    assert (tasks(app)[ID]["assigned_to"], tasks(app)[ID]["output"]) == ("bob", 1)


def test_a_late_holder_completes_a_task_that_nobody_took(app, wait):
    claim(app, "ann", "--lease", "1m")
    wait(2)
    app.graft("task", "done", ID, "--by", "ann")
    assert holders(app) == {ID: ("completed", "ann")}


def test_ages_are_shown_and_doctor_notes_old_claims(app, wait):
    claim(app, "ann")
    claim(app, "bob", "--lease", "4d", id="login/1.3")
    assert ask(app, "doctor") == []
    wait(3 * 24 * 60)
    app.graft("task", "renew", "login/1.3")
    assert "ann  3 days" in app.graft("task", "list").stdout
    assert "ann, 3 days ago" in app.graft("resume").stdout
    (note,) = ask(app, "doctor")
    assert (note["level"], note["subject"]) == ("note", ID)
    assert "ann, 3 days ago" in note["detail"]


@pytest.mark.usefixtures("in_process")
@pytest.mark.parametrize("lease", [5, "1h", [], {"seconds": "x", "expires_at": []}])
def test_a_lease_that_cannot_be_read_never_expires(app, lease):
    claim(app, "ann")
    graph = stored(app, GRAPH)
    graph["tasks"][ID] |= {"lease": lease, "lost_claim": lease, "started_at": "soon"}
    put(app, {GRAPH: graph})
    assert "never expires" in app.graft("task", "renew", ID).stdout
    assert ask(app, "doctor") == []


def test_a_lease_needs_a_claim_and_a_length(app):
    assert "needs --claim" in app.graft("task", "next", "--lease", "1m", status=2).stderr
    assert "longer than 0" in app.graft("task", "start", ID, "--lease", "0", status=2).stderr


def test_an_expired_task_goes_to_one_of_many_callers(app):
    claim(app, "ann", "--lease", "1h")
    graph = stored(app, GRAPH)
    graph["tasks"][ID]["lease"]["expires_at"] = days_ago(1)
    put(app, {GRAPH: graph})
    for number in range(3):
        app.graft("task", "add", f"spare-{number}", "Spare")
    with ThreadPoolExecutor(5) as pool:
        got = list(pool.map(lambda by: ask(app, "task", "next", "--claim", "--by", by), "vwxyz"))
    assert sorted(task["id"] for task in got) == [ID, "login/1.3", "spare-0", "spare-1", "spare-2"]
    assert len(logged(app, "claim-expired")) == 1


@pytest.mark.parametrize("edit", [{"assigned_to": "bob"}, {"started_at": days_ago(1)}])
@pytest.mark.parametrize("restored", [False, True])
def test_a_lease_does_not_pass_to_a_claim_made_outside_graft(app, wait, edit, restored):
    login = worktree(app, "login")
    claim(login, "ann", "--lease", "1m")
    if restored:
        own = local(login)
        own["claims"][ID] |= edit
        login.write({LOCAL: json.dumps(own)})
        shutil.rmtree(state(app))
    else:
        graph = stored(app, GRAPH)
        graph["tasks"][ID] |= edit
        put(app, {GRAPH: graph})
    wait(2)
    task = tasks(app)[ID]
    assert (task["status"], "lease" in task) == ("in_progress", False)
    assert task.items() >= edit.items()

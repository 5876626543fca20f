"""What `reconcile` makes of a snapshot. The snapshots are literal: no file or repository exists."""

import json

import pytest

from graft.git.operations import Standing
from graft.system import times
from graft.work.tasks.checklist import Checklist, TaskFile
from graft.work.tasks.claims import Remembered
from graft.work.tasks.graph import CurrentTask, GraphFile
from graft.work.tasks.plans import Plans
from graft.work.tasks.reconcile import Reopening, reconcile
from graft.work.tasks.snapshot import Snapshot
from graft.work.tasks.ticks import NO_TICKS, Clearing, Place

NOW = 1_800_000_000
PLAN = "- [ ] 1 Model\n- [ ] 2 Form (depends on 1)\n"
ANN = {"status": "in_progress", "assigned_to": "ann"}
OTHER = Place("/other")


def model(**fields):
    return {"c/1": {"status": "pending", "description": "Model", "declared": [], **fields}}


def snapshot(tasks, plan=PLAN, unfinished=None, remembered=None, retired=None, **ticks):
    """The change `c` has its home in the main checkout, /app."""
    checkouts = {"/app": Standing("main", unfinished=unfinished), "/other": Standing("side")}
    checklists = {"c": Checklist({"": TaskFile("tasks.md", plan)})}
    return Snapshot(
        now=NOW,
        file=GraphFile(tasks=tasks, execution_order=[], retired=retired),
        current=CurrentTask.empty(),
        plans=Plans("/app", checkouts, {"c": "/app"}, checklists, archives={}, worktrees={}),
        ticks={"c": NO_TICKS._replace(**ticks)},
        remembered={"c": remembered} if remembered else {},
    )


def test_a_plan_alone_gives_its_tasks_in_order():
    graph, moves, drift = reconcile(snapshot({}))
    assert (graph.waves, moves, drift) == ([["c/1"], ["c/2"]], {}, [])


def test_a_tick_elsewhere_completes_a_task_and_its_claim_outlasts_the_tick():
    graph = reconcile(snapshot(model(**ANN), elsewhere={"1": [OTHER]})).graph
    task = graph.tasks["c/1"]
    assert (task.status, task.ticked_in, task.ticked_on) == ("completed", "/other", "side")

    graph, _, drift = reconcile(snapshot(graph.file.tasks))
    assert (graph.tasks["c/1"].status, graph.tasks["c/1"].assigned_to) == ("in_progress", "ann")
    assert drift == [Reopening("c/1", "/other")]


@pytest.mark.parametrize(
    ("facts", "status"),
    [
        ({}, "pending"),
        ({"unfinished": "rebase"}, "completed"),
        ({"left_on": {"old": {"1": "origin/old"}}}, "completed"),
    ],
)
def test_a_tick_that_is_only_out_of_sight_still_counts(facts, status):
    tasks = model(status="completed", ticked_in="/removed", ticked_on="old")
    assert reconcile(snapshot(tasks, **facts)).graph.tasks["c/1"].status == status


@pytest.mark.parametrize(("ticked_again", "status"), [(set(), "pending"), ({"1"}, "completed")])
def test_a_reopening_overrules_the_tick_that_its_merge_will_clear(ticked_again, status):
    tasks = model(reopened={"in": "/other", "despite": []})
    clearings = {"/other": Clearing(ticked_again, shared={Place("/app"): {"1"}})}
    graph = reconcile(snapshot(tasks, "- [x] 1 Model\n", clearings=clearings)).graph
    assert graph.tasks["c/1"].status == status


@pytest.mark.parametrize(("left", "status"), [(1, "in_progress"), (0, "pending")])
def test_a_lease_ends_by_the_time_of_the_snapshot(left, status):
    tasks = model(**ANN, lease={"expires_at": times.stamp(NOW + left)})
    assert reconcile(snapshot(tasks)).graph.tasks["c/1"].status == status


def test_a_lost_claim_is_recalled_and_the_checkout_knows_better_than_its_branch():
    on_branch = {"c/1": ANN, "c/2": {"status": "blocked"}}
    remembered = Remembered(on_branch, started=[], in_checkout={"c/1": {"assigned_to": "bob"}})
    tasks = reconcile(snapshot({}, remembered=remembered)).graph.tasks
    assert (tasks["c/1"].assigned_to, tasks["c/2"].status) == ("bob", "blocked")


def test_a_retired_task_does_not_come_to_depend_on_one_that_took_the_id_of_its_need():
    retired = {"c/9": {"description": "Ship", "declared": [], "depends_on": ["c/1"]}}
    tasks = model() | {"c/2": {"description": "Form", "declared": []}}
    graph = reconcile(snapshot(tasks, "- [ ] 1 Form\n- [ ] 9 Ship\n", retired=retired)).graph
    assert graph.needs == {"c/1": [], "c/9": []}


def test_the_snapshot_stays_as_it_is_and_a_second_pass_finds_nothing():
    lease = {"expires_at": times.stamp(NOW - 1)}
    tasks = model(**ANN, lease=lease) | {
        "c/2": {"status": "Blocked", "description": "Dropped", "declared": []},
        "ship": {"depends_on": ["c/1"], "blocks": ["tell"]},
        "tell": {},
    }
    plan = "- [x] 1 New\n- [ ] 2 Model\n"
    given = snapshot(tasks, plan)
    before = json.dumps([vars(given.file), vars(given.current)])

    graph, moves, _ = reconcile(given)

    assert json.dumps([vars(given.file), vars(given.current)]) == before
    assert (moves, list(graph.retired)) == ({"c/1": "c/2"}, ["c/2"])
    assert graph.needs == {"c/1": [], "c/2": [], "ship": ["c/2"], "tell": ["ship"]}
    again = reconcile(given._replace(file=graph.file, current=graph.current))
    assert (vars(again.graph.file), again.drift) == (vars(graph.file), [])

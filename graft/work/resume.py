"""Repair the state, then report all the work that is in flight."""

import os
import time

from graft.errors import GraftError
from graft.system import files, jsonio
from graft.work import briefing, repair
from graft.work.feedback import FeedbackView
from graft.work.location import Location
from graft.work.records import Json, Record
from graft.work.store import by_urgency, transaction
from graft.work.tasks import actions, reach
from graft.work.tasks.graph import CurrentTask, Graph, TaskView
from graft.work.workflows.status import is_over
from graft.work.workflows.workflow import WorkflowView
from graft.work.worktrees import github, registry

_GITHUB_SECONDS = 1.8  # the hook must answer within two
_KEEP_SETTLED_SECONDS = 30 * 86400
_LARGEST_RESULT = 64 << 10


class TaskSummary(Record):
    total: int
    completed: int
    current: CurrentTask | None
    in_progress: list[TaskView]
    blocked: list[TaskView]
    ready: list[TaskView]


class Report(briefing.Briefing):
    workflows: list[WorkflowView]
    tasks: TaskSummary
    worktrees: list[registry.WorktreeView]
    feedback: list[FeedbackView]
    drift: list[Json]
    notes: list[Json]
    lost: list[str]
    queries: list[Json]


def make_report(location: Location, start: str, config_file: str | None) -> Report:
    answers = github.ask(location, _GITHUB_SECONDS)
    with transaction(location, best_effort=True) as store:
        found = repair.repair(store, answers)
        for note in reach.about_plans(found.tasks, None) if found.tasks else ():
            store.report("out-of-reach", "tasks.md", note, mendable=False)
        repair.prune(store, found, before=time.time() - _KEEP_SETTLED_SECONDS)
        unfinished = [each for each in found.workflows if not is_over(each.status)]
        unfinished.sort(key=lambda each: -each.updated)
        facts = briefing.gather(store, found, unfinished)
        lost, store.inventory.untold = store.inventory.untold, []
    log = found.feedback_log
    findings = [each for each in store.findings if each.event != "lost"]
    if store.failure:  # then nothing was mended
        findings = sorted((each._replace(mendable=False) for each in findings), key=by_urgency)
    return Report(
        workflows=[each.view(location) for each in unfinished],
        tasks=_summarise(found.tasks),
        worktrees=[registry.view(*each) for each in found.worktrees.items()],
        feedback=[log.view(entry) for entry in log.entries if log.is_open(entry)] if log else [],
        drift=[each.view() for each in findings if each.mendable],
        notes=[each.view() for each in findings if not each.mendable],
        lost=lost,
        queries=_cached_results(location, start, config_file),
        **vars(facts),
    )


def _summarise(graph: Graph | None) -> TaskSummary:
    if graph is None:
        return TaskSummary(total=0, completed=0, current=None, in_progress=[], blocked=[], ready=[])
    return TaskSummary(
        total=len(graph.tasks),
        completed=sum(task.status == "completed" for task in graph.tasks.values()),
        current=graph.current
        if graph.current.task_id and not is_over(graph.current.status)
        else None,
        in_progress=[graph.view(id) for id, t in graph.tasks.items() if t.status == "in_progress"],
        blocked=[graph.view(id) for id, t in graph.tasks.items() if t.status == "blocked"],
        ready=[graph.view(id) for id in actions.ready(graph)],
    )


def has_config(location: Location, start: str) -> bool:
    """Tell whether a graft.yaml applies at `start`, without importing the YAML library."""
    above = files.upwards(os.path.realpath(start))
    inside = (each for each in above if files.within(each, location.checkout))
    return bool(location.repository) and any(os.path.lexists(f"{d}/graft.yaml") for d in inside)


def _cached_results(location: Location, start: str, config_file: str | None) -> list[Json]:
    if not config_file and not has_config(location, start):
        return []
    from graft.query import evaluation
    from graft.query.project import open_project

    try:
        project = open_project(start, config_file)
        head = project.repository.resolve("HEAD")
    except GraftError:  # `graft doctor` reports it
        return []
    return [
        {"name": name, "commit": head, "timestamp": result.metadata.timestamp}
        | ({"data": jsonio.Verbatim(result.json)} if len(result.json) <= _LARGEST_RESULT else {})
        for name, result in evaluation.cached(project, head).items()
    ]

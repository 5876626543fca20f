"""`graft workflow`."""

import argparse
from collections.abc import Iterator

from graft.cli.commands.work_session import confirm, reply, session, typed, words
from graft.cli.output import tables
from graft.system import times
from graft.system.text import plural
from graft.work import checkpoints, names, progress, workflows
from graft.work.progress import Update
from graft.work.store import Record, records


def _update_of(args: argparse.Namespace) -> Update:
    return Update(next_steps=args.next, context=typed(args.set))


def phase_of(view: Record) -> str:
    if view["current_phase"] is None:
        return "no phase"
    total = f" of {view['total_phases']}" if view["total_phases"] else ""
    return f"phase {words(view['current_phase'])}{total}"


def headline(view: Record) -> str:
    return f"{words(view['name'])}: {phase_of(view)}, {words(view['status'])}"


def details(view: Record, most: int | None = None) -> Iterator[str]:
    """All but the headline. With `most`, only that many next steps and no context."""
    for field in ("description", "plan_file"):
        if view.get(field):
            yield f"{field.removesuffix('_file')}: {words(view[field])}"
    if view.get("moved"):
        yield words(view["moved"]["summary"])
    yield from (f"next: {words(step)}" for step in view["next_steps"][:most])
    if most is not None:
        if (rest := len(view["next_steps"]) - most) > 0:
            yield f"and {rest:,} more (graft workflow show)"
        return
    context = view["context"] if isinstance(view["context"], dict) else {"": view["context"]}
    yield from (f"context: {words(key)} = {words(value)}" for key, value in context.items())
    for agent in records(view.get("agents")):
        yield f"agent: {words(agent.get('name'))} is {words(agent.get('status'))}"


def _described(view: Record) -> list[str]:
    first = f"{headline(view)}, updated {times.ago(view['last_update'])}"
    return [first, *(f"  {line}" for line in details(view))]


def start(args: argparse.Namespace) -> int:
    with session(args) as store:
        extra = {"description": args.description, "plan_file": args.plan}
        view = progress.start(store, args.name, args.phases, extra, _update_of(args)).view()
    return reply(args, view, [headline(view)])


def update(args: argparse.Namespace) -> int:
    change = _update_of(args)
    change.status, change.phase, change.agents = args.status, args.phase, dict(args.agent)
    with session(args, create=False) as store:
        view = progress.update(store, workflows.get(store, args.name), change).view()
    return reply(args, view, [headline(view)])


def pause(args: argparse.Namespace) -> int:
    change = _update_of(args)
    change.status = "paused"
    with session(args, create=False) as store:
        view = progress.update(store, workflows.get(store, args.name), change).view()
    return reply(args, view, [headline(view)])


def resume(args: argparse.Namespace) -> int:
    with session(args, create=False) as store:
        workflow = workflows.get(store, args.name)
        before = {
            "last_update": times.stamp(workflow.updated),
            "moved": checkpoints.movement(store.place, workflow.record),
        }
        view = progress.update(store, workflow, Update(status="in_progress")).view() | before
    return reply(args, view, _described(view))


def finish(args: argparse.Namespace) -> int:
    summary = args.summary or (args.error if isinstance(args.error, str) else None)
    with session(args, create=False) as store:
        workflow = workflows.get(store, args.name)
        done = progress.finish(store, workflow, summary, args.error is not None, args.discard)
    counts = (
        ("phases_completed", "phase"),
        ("commits_created", "commit"),
        ("files_modified", "file"),
    )
    tally = ", ".join(plural(done[field], noun) for field, noun in counts)
    return confirm(args, done, f"{args.name}: finished with {done['status']}: {tally}")


def list_workflows(args: argparse.Namespace) -> int:
    with session(args, create=False) as store:
        found = workflows.every(store, args.archived)
        views = [each.view() for each in found if args.status in (None, each.status)]
    rows = [
        [
            words(view["name"]),
            words(view["status"]),
            phase_of(view).removeprefix("phase "),
            times.ago(view["last_update"]),
            words(next(iter(view["next_steps"]), "")),
        ]
        for view in views
    ]
    head = ["workflow", "status", "phase", "updated", "next"]
    return reply(args, views, tables.table(head, rows, whole=(0,)) if rows else ["No workflows."])


def show(args: argparse.Namespace) -> int:
    with session(args, create=False) as store:
        if args.archived:
            archived = {each.name: each for each in workflows.every(store, archived=True)}
            if args.name not in archived:
                raise names.unknown("archived workflow", args.name, archived)
        workflow = archived[args.name] if args.archived else workflows.get(store, args.name)
    view = workflow.view() | {"moved": checkpoints.movement(store.place, workflow.record)}
    return reply(args, view, _described(view))

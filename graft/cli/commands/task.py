"""`graft task`."""

import argparse
import contextlib
import os
import re
from collections.abc import Callable, Iterable, Iterator

from graft.cli.commands.work_session import cell, confirm, reply, session
from graft.cli.output import tables, terminal, wrapping
from graft.errors import AnswerIsNo, GraftError
from graft.system import display, jsonio
from graft.system.text import brief_list
from graft.work import names
from graft.work.records import to_json
from graft.work.tasks import actions, claims, reach, reconcile, ticking
from graft.work.tasks.graph import Graph, change_of
from graft.work.worktrees import drift


@contextlib.contextmanager
def _graph(args: argparse.Namespace, best_effort: bool = False) -> Iterator[Graph]:
    with session(args, best_effort=best_effort) as store:
        drift.discover(store)
        graph = reconcile.open_graph(store)
        changes = {change for id in graph.tasks if (change := change_of(id))} | set(graph.roots)
        if getattr(args, "change", None) not in (None, *changes):
            raise names.unknown_error("change", args.change, sorted(changes))
        if getattr(args, "in_order", False):
            from graft.work.tasks import ordering

            ordering.apply(graph)
        try:
            yield graph
        except GraftError:
            if "id" in args and not any(id.endswith(args.id or "") for id in graph.tasks):
                _print_notes(reach.about_plans(graph, change_of(args.id or "")))
            raise
        if "change" in args:  # the commands that list or pick tasks
            graph.notes += reach.about_plans(graph, args.change)
    _print_notes(graph.notes)


def _print_notes(notes: Iterable[str]) -> None:
    for note in dict.fromkeys(notes):
        terminal.Console().note(note)


def _act(
    args: argparse.Namespace,
    action: Callable[[Graph, str], None],
    notes: Callable[[Graph, str], Iterable[str]] = lambda graph, id: (),
    best_effort: bool = False,
) -> None:
    """Do the action to the task that `args` names, and say which tasks that makes ready."""
    with _graph(args, best_effort) as graph:
        id = graph.resolve(args.id)
        were_ready = set(actions.ready(graph))
        action(graph, id)
        graph.notes += notes(graph, id)
        view = graph.view(id)
        freed = [each for each in actions.ready(graph) if each not in were_ready and each != id]
    news = f"; now ready: {brief_list(freed)}" if freed else ""
    confirm(args, view, f"{id}: {view.status}{news}")


def add(args: argparse.Namespace) -> None:
    with _graph(args) as graph:
        actions.add(graph, args.id, args.description, args.after)
    confirm(args, graph.view(args.id), f"{args.id}: added")


def depend(args: argparse.Namespace) -> None:
    with _graph(args) as graph:
        id = graph.resolve(args.id)
        (actions.undepend if args.remove else actions.depend)(graph, id, args.after)
    needs = brief_list(graph.needs[id]) or "nothing"
    confirm(args, graph.view(id), f"{id}: comes after {needs}")


def start(args: argparse.Namespace) -> None:
    _act(
        args,
        lambda graph, id: actions.start(graph, id, args.by, args.force, args.lease),
        reach.about_starting,
    )


def renew(args: argparse.Namespace) -> None:
    by = args.by or claims.default_holder()
    with _graph(args) as graph:
        ids = [graph.resolve(args.id)] if args.id else claims.held_by(graph, by)
        for id in ids:
            actions.renew(graph, id, args.by if args.id else by, args.lease)
    if not args.id:
        _warn_of_lost_claims(graph, by)
    if not ids:
        remedy = "Name the holder with --by, or claim a task with `graft task next --claim`."
        raise GraftError(f"{by} holds no task, so there is no lease to renew", remedy)
    views = list(map(graph.view, ids))
    lines = (
        f"{cell(view.id)}: lease ends in {left}"
        if (left := claims.time_left(view))
        else f"{cell(view.id)}: has no lease, so it never expires"
        for view in views
    )
    reply(args, views[0] if args.id else views, lines)


def _warn_of_lost_claims(graph: Graph, by: str) -> None:
    for id, loss in claims.lost_by(graph, by).items():
        terminal.Console().warn(f"{id}: {loss}")


def done(args: argparse.Namespace) -> None:
    try:
        given = b"null" if args.output is None else jsonio.compact(os.fsencode(args.output))
    except ValueError as error:
        raise GraftError(f"--output is not JSON: {error}", "Put text in double quotes.") from None
    output = jsonio.loads_to_rewrite(given)
    if args.check:
        _require_checks(args)
    _act(
        args,
        lambda graph, id: actions.done(graph, id, output, args.by),
        reach.about_completing,
        best_effort=True,
    )


def _require_checks(args: argparse.Namespace) -> None:
    """Run the checks in the task's worktree. They may take minutes, so the lock is not held."""
    from graft.checks import gate
    from graft.cli.output import checks
    from graft.query.project import open_project

    with _graph(args, best_effort=True) as graph:
        id = graph.resolve(args.id)
        claims.require_not_anothers(graph, id, args.by)
    location, start = graph.store.location, os.getcwd()
    there = graph.roots.get(change_of(id) or "") or graph.tasks[id].worktree
    if "declared" in graph.tasks[id] and change_of(id) in graph.checklists:
        there = ticking.checkout_for(graph, id)
    elsewhere = there not in (location.checkout, location.main)
    if elsewhere and isinstance(there, str) and os.path.isdir(there):
        below = os.path.join(there, os.path.relpath(start, location.checkout or start))
        start = below if os.path.isdir(below) else there
    with open_project(start, args.config, terminal.Console()) as project:
        verdicts = gate.run(project, [], None)
    if any(verdict.status != "pass" for verdict in verdicts):
        terminal.write_stderr("".join(f"{line}\n" for line in checks.table(verdicts, False)))
        if error := next((verdict.error for verdict in verdicts if verdict.error), None):
            raise GraftError(f"{id} is not done: {error.cause}", error.remedy, error.details)
        raise AnswerIsNo(f"{id} is not done: a check is breached")


def block(args: argparse.Namespace) -> None:
    _act(args, lambda graph, id: actions.block(graph, id, args.reason))


def reopen(args: argparse.Namespace) -> None:
    _act(args, actions.reopen, reach.about_earlier_work, best_effort=True)


def remove(args: argparse.Namespace) -> None:
    with _graph(args) as graph:
        view = graph.view(id := graph.resolve(args.id))
        actions.remove(graph, id)
    confirm(args, view, f"{id}: removed")


def _status(graph: Graph, id: str) -> str:
    status = graph.tasks[id].status or "pending"
    return cell(status) if status != "pending" else "ready" if graph.is_ready(id) else "waiting"


def list_tasks(args: argparse.Namespace) -> None:
    with _graph(args, best_effort=True) as graph:
        ids = [id for id in graph.tasks if args.change in (None, change_of(id))]
    views = list(map(graph.view, ids))
    views = [v for v in views if args.status in (None, v.status, _status(graph, v.id))]
    views = [view for view in views if view.ready or not args.ready]
    if args.by:
        views = [view for view in views if view.assigned_to == args.by]
        _warn_of_lost_claims(graph, args.by)
    if args.json or not views:
        return reply(args, views, ["No such tasks." if graph.tasks else "No tasks."])
    rows = [[*map(cell, (v.id, _status(graph, v.id), v.assigned_to, v.description))] for v in views]
    completed = sum(graph.tasks[id].status == "completed" for id in ids)
    head = ["task", "status", "by", "description"]
    if any(ages := [claims.age(view).removesuffix(" ago") for view in views]):
        for row, age in zip([head, *rows], ["age", *ages], strict=True):
            row.insert(3, age)
    lines = wrapping.listing(head, rows, prose=len(head) - 1)
    terminal.print_lines(*lines, "", f"{completed:,} of {len(ids):,} completed.")


def next_task(args: argparse.Namespace) -> None:
    if args.lease and not args.claim:
        args.usage_error("--lease needs --claim")
    with _graph(args, best_effort=not args.claim) as graph:
        ready = actions.ready(graph, args.change)
        id = next(iter(reach.tasks_here(graph, ready) if args.here else ready), None)
        if id and args.claim:
            actions.start(graph, id, args.by, lease=args.lease)
        graph.notes += reach.about_starting(graph, id) if id else ()
    if id is None and ready:
        cause = "no task is ready in this checkout"
        remedy = f"Without --here, {cell(ready[0])} is next."
        if home := graph.tasks[ready[0]].worktree:
            remedy += f" It belongs to the worktree {cell(home)}."
        raise AnswerIsNo(cause, remedy)
    if id is None:
        raise AnswerIsNo("no task is ready")
    if args.json:
        from graft.work.tasks import details

        return reply(args, details.of(graph, id), ())
    terminal.print_lines(f"{cell(id)}  {cell(graph.tasks[id].description)}")


def show(args: argparse.Namespace) -> None:
    from graft.cli.commands import task_details
    from graft.work.tasks import details

    with _graph(args, best_effort=True) as graph:
        view = details.of(graph, graph.resolve(args.id))
    reply(args, view, task_details.lines(view, _status(graph, view.id)))


def show_graph(args: argparse.Namespace) -> None:
    with _graph(args, best_effort=True) as graph:
        chosen = ([id for id in ids if args.change in (None, change_of(id))] for ids in graph.waves)
    waves = list(filter(None, chosen))
    if args.format == "json":
        views = [graph.view(id) for wave in waves for id in wave]
        terminal.print_json({"waves": waves, "tasks": to_json(views)})
    else:
        terminal.print_lines(*(_mermaid if args.format == "mermaid" else _waves)(graph, waves))


def _waves(graph: Graph, waves: list[list[str]]) -> Iterator[str]:
    if not waves:
        yield "No tasks."
    for number, wave in enumerate(waves, 1):
        width = f": {len(wave)} in parallel" if len(wave) > 1 else ""
        yield terminal.styled(f"Wave {number}{width}", "bold")
        for id in wave:
            yield from _in_wave(graph, id)


def _in_wave(graph: Graph, id: str) -> list[str]:
    """Return a task's line. If that is too long, name its change once and break it in two."""

    def headline(needs: list[str]) -> str:
        after = f" (after {brief_list(needs)})" if needs else ""
        return f"  {_status(graph, id):<12}{cell(id)}{after}"

    description, screen = cell(graph.tasks[id].description), tables.screen_width()
    if display.width(line := f"{headline(graph.needs[id])}  {description}") <= screen:
        return [line]
    short = headline([each.removeprefix(f"{change_of(id)}/") for each in graph.needs[id]])
    if display.width(short) <= screen // 2:
        return [display.fit(f"{short}  {description}", screen)]
    below = [display.fit(f"{'':14}{description}", screen)] if description else []
    return [*wrapping.wrap(short, 14), *below]


def _mermaid(graph: Graph, waves: list[list[str]]) -> Iterator[str]:
    nodes = {id: f"t{at}" for at, id in enumerate(id for wave in waves for id in wave)}
    yield "flowchart TD"
    for id, node in nodes.items():
        text = f"{cell(id)} ({_status(graph, id)}): {cell(graph.tasks[id].description)[:60]}"
        label = re.sub(r"[^\w ./:,()-]", lambda match: f"#{ord(match[0])};", text)
        yield f'  {node}["{label}"]'
    for id, node in nodes.items():
        yield from (f"  {nodes[each]} --> {node}" for each in graph.needs[id] if each in nodes)
    if graph.implied:
        yield from _implied_edges(graph, nodes)


def _implied_edges(graph: Graph, tasks: dict[str, str]) -> Iterator[str]:
    """Draw the edges of --in-order dotted. A small circle joins all that many tasks wait for."""
    nodes: dict[object, str] = dict(tasks.items())
    drawn: list[object] = [*tasks]
    for node in drawn:
        for need in graph.implied[node]:
            if need not in nodes and not isinstance(need, str):
                nodes[need] = f"g{len(nodes) - len(tasks)}"
                drawn.append(need)
                yield f'  {nodes[need]}((" "))'
            if need in nodes:
                yield f"  {nodes[need]} -.-> {nodes[node]}"

"""`graft resume`."""

import argparse
import os
from collections.abc import Iterator, Sequence

from graft.cli.commands import workflow
from graft.cli.commands.work_session import reply, words
from graft.cli.output import tables, terminal
from graft.system import times
from graft.system.text import printable
from graft.work.place import Place
from graft.work.resume import resume as gather
from graft.work.store import Record


def resume(args: argparse.Namespace) -> int:
    report = gather(Place.find(os.getcwd()), os.getcwd(), args.config)
    if args.json:
        return reply(args, report, ())
    lines = [] if in_flight(report) else ["Nothing is in flight."]
    for title, body in sections(report, 5):
        lines += [terminal.styled(title, "bold"), *(_wrapped(f"  {line}") for line in body)]
    return reply(args, report, lines)


def _wrapped(line: str) -> str:
    if len(line) <= (width := tables.screen_width()):
        return line
    import textwrap

    margin = " " * (len(line) - len(line.lstrip()) + 2)
    return textwrap.fill(line, width, subsequent_indent=margin, max_lines=3, placeholder=" …")


def in_flight(report: Record) -> bool:
    tasks = report["tasks"]
    active = any(each.get("status") == "active" for each in report["worktrees"])
    open_tasks = tasks["current"] or tasks["completed"] < tasks["total"]
    return bool(report["workflows"] or open_tasks or active or report["feedback"])


def _first(lines: Sequence[str], most: int, rest: str) -> list[str]:
    more = [f"and {len(lines) - most:,} more ({rest})"] if len(lines) > most else []
    return [*lines[:most], *more]


def sections(report: Record, most: int) -> Iterator[tuple[str, list[str]]]:
    """A screenful: at most about `most` of each kind."""
    tasks = report["tasks"]
    worktrees = sorted(report["worktrees"], key=lambda each: each.get("status") != "active")
    found = {
        "Workflows": list(_workflows(report["workflows"], most)),
        f"Tasks: {tasks['completed']:,} of {tasks['total']:,} completed": list(_tasks(tasks, most)),
        "Worktrees": _first(
            [
                "  ".join(words(each.get(key)) for key in ("change", "status", "path"))
                for each in worktrees
            ],
            most,
            "graft worktree list",
        ),
        "Open feedback": _first(
            [
                f"{words(each.get('id'))}  {words(each.get('pattern'))}"
                for each in report["feedback"]
            ],
            most,
            "graft feedback list",
        ),
        "Mended": _first(_findings(report["drift"]), 2 * most, "log.jsonl"),
        "Not recovered": _first(list(map(words, report["lost"])), most, "graft resume --json"),
        "Notes": _first(_findings(report["notes"]), most, "graft doctor"),
        "Cached results for HEAD": _first(
            list(map(_result, report["queries"])), most, "graft state list"
        ),
    }
    return ((title, lines) for title, lines in found.items() if lines)


def _workflows(views: list[Record], most: int) -> Iterator[str]:
    for view in views[:most]:
        yield f"{workflow.headline(view)}, updated {times.ago(view['last_update'])}"
        yield from (f"  {line}" for line in workflow.details(view, most))
    if len(views) > most:
        yield f"and {len(views) - most:,} more (graft workflow list)"


def _tasks(tasks: Record, most: int) -> Iterator[str]:
    current = tasks["current"] or {}
    held = {view["id"] for view in tasks["in_progress"] + tasks["blocked"]}
    if current and str(current["task_id"]) not in held:
        yield f"current      {words(current['task_id'])}  {words(current.get('description'))}"
    for kind in ("in_progress", "blocked", "ready"):
        views = sorted(tasks[kind], key=lambda view: view["id"] != current.get("task_id"))
        for view in views[:most]:
            remark = view.get("reason") or view["assigned_to"]
            line = f"{kind:<13}{words(view['id'])}  {tables.fit(words(view['description']), 100)}"
            yield line + (f" ({words(remark)})" if remark else "")
        if len(views) > most:
            yield f"{kind:<13}and {len(views) - most:,} more (graft task list)"


def _findings(findings: list[Record]) -> list[str]:
    return [words(f"{each['subject']}: {each['detail']}") for each in findings]


def _result(row: Record) -> str:
    data = (
        printable(row["data"].document[:400].decode(errors="ignore"))
        if "data" in row
        else "(large)"
    )
    return f"{words(row['name'])}  {tables.fit(data, 100)}"

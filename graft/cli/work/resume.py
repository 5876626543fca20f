"""`graft resume`, and the hook that shows the same at the start of a session."""

import argparse
import contextlib
import os
import select
from collections.abc import Iterator, Sequence

from graft import jsonio, times
from graft.cli import tables, terminal
from graft.cli.work import reply, words, workflow
from graft.errors import GraftError
from graft.text import plural, printable
from graft.work import checklist, hook
from graft.work.place import Place
from graft.work.resume import resume as gather
from graft.work.store import Record

_HOOK_LIMIT = 9500


def resume(args: argparse.Namespace) -> int:
    report = gather(Place.find(os.getcwd()), os.getcwd(), args.config)
    if args.json:
        return reply(args, report, ())
    lines = [] if _in_flight(report) else ["Nothing is in flight."]
    for title, body in _sections(report, 5):
        lines += [terminal.styled(title, "bold"), *(_wrapped(f"  {line}") for line in body)]
    return reply(args, report, lines)


def _wrapped(line: str) -> str:
    if len(line) <= (width := tables.screen_width()):
        return line
    import textwrap

    margin = " " * (len(line) - len(line.lstrip()) + 2)
    return textwrap.fill(line, width, subsequent_indent=margin, max_lines=3, placeholder=" …")


def _in_flight(report: Record) -> bool:
    tasks = report["tasks"]
    active = any(each.get("status") == "active" for each in report["worktrees"])
    open_tasks = tasks["current"] or tasks["completed"] < tasks["total"]
    return bool(report["workflows"] or open_tasks or active or report["feedback"])


def _first(lines: Sequence[str], most: int, rest: str) -> list[str]:
    more = [f"and {len(lines) - most:,} more ({rest})"] if len(lines) > most else []
    return [*lines[:most], *more]


def _sections(report: Record, most: int) -> Iterator[tuple[str, list[str]]]:
    """A screenful: at most about `most` of each kind."""
    tasks = report["tasks"]
    worktrees = sorted(report["worktrees"], key=lambda each: each.get("status") != "active")
    sections = {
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
    return ((title, lines) for title, lines in sections.items() if lines)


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


def install(args: argparse.Namespace) -> int:
    return _set_installed(True, "Installed the hook in", "The hook is already in")


def uninstall(args: argparse.Namespace) -> int:
    return _set_installed(False, "Removed the hook from", "The hook is not in")


def _set_installed(wanted: bool, changed: str, unchanged: str) -> int:
    place = Place.find(os.getcwd())
    verb = changed if hook.set_installed(place, wanted) else unchanged
    terminal.say(f"{verb} {printable(hook.settings_path(place))}.")
    return 0


def run_hook(args: argparse.Namespace) -> int:
    try:
        _greet(args)
    except Exception as error:  # noqa: BLE001 - nothing may keep a session from starting
        cause = error.cause if isinstance(error, GraftError) else repr(error)
        terminal.Console().warn(f"no report on work in flight: {cause}")
    return 0


def _greet(args: argparse.Namespace) -> None:
    start = _event_directory() or os.getcwd()
    place = Place.find(start)
    roots = filter(None, (place.here, place.main))
    if not os.path.isdir(place.directory) and not any(map(checklist.changes_in, roots)):
        return  # a project that does not use work state gets no directory for it
    report = gather(place, start, args.config)
    if not _in_flight(report) and not any(each["event"] == "corrupt" for each in report["drift"]):
        return
    tasks = report["tasks"]
    counts = (
        (len(report["workflows"]), "unfinished workflow"),
        (tasks["total"] - tasks["completed"], "open task"),
        (len(report["feedback"]), "open feedback item"),
    )
    summary = ", ".join(plural(count, noun) for count, noun in counts if count) or "work state"
    latest = "".join(
        f" ({tables.fit(workflow.headline(view)[:200], 100)})" for view in report["workflows"][:1]
    )
    for most, width in ((8, 300), (5, 200), (3, 120), (1, 60), (0, 20)):
        lines = ["Work in flight in this repository, as recorded by graft:"]
        for title, body in _sections(report, most):
            lines += [title, *(tables.fit(f"  {line}", width) for line in body)]
        context = {"hookEventName": hook.EVENT, "additionalContext": "\n".join(lines)}
        output = jsonio.dumps(
            {"hookSpecificOutput": context, "systemMessage": f"graft: {summary}{latest}"}
        )
        if len(output) < _HOOK_LIMIT:
            break
    terminal.write([output + b"\n"])


def _event_directory() -> str | None:
    """The event's `cwd`, which follows a session into a worktree."""
    text = b""
    with contextlib.suppress(OSError):
        while not os.isatty(0) and len(text) < 1 << 20 and select.select([0], [], [], 1)[0]:
            if not (chunk := os.read(0, 1 << 16)):
                break
            text += chunk
    try:
        event = jsonio.loads(jsonio.to_utf8(text))
    except ValueError:
        return None
    cwd = event.get("cwd") if isinstance(event, dict) else None
    return cwd if isinstance(cwd, str) and os.path.isdir(cwd) else None

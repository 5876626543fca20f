"""`graft hook`: the report of `graft resume`, at the start of a session."""

import argparse
import contextlib
import os
import select

from graft.cli.commands import workflow
from graft.cli.commands.resume import in_flight, sections
from graft.cli.commands.work_session import reply
from graft.cli.output import terminal
from graft.errors import GraftError
from graft.system import display, jsonio
from graft.system.text import plural, printable
from graft.work import hook, instructions, resume
from graft.work.location import locate
from graft.work.losses import Inventory
from graft.work.records import Json
from graft.work.tasks import checklist

_HEADING = "Work in flight in this repository, as recorded by graft:"
_MAX_OUTPUT = 9500
# From the fullest report to one that always fits: the items in each section of the briefing, the
# items in each other section, and the bytes of a line.
_SIZES = (
    (30, 8, 1000),
    (30, 5, 400),
    (20, 3, 300),
    (12, 3, 240),
    (8, 2, 200),
    (5, 1, 160),
    (3, 1, 100),
)
# By whether it is wanted, and whether the file changed.
_HOOK_OUTCOMES = {
    (True, True): "Installed the hook in {}.",
    (True, False): "The hook is already in {}.",
    (False, True): "Removed the hook from {}.",
    (False, False): "The hook is not in {}.",
}
_BLOCK_OUTCOMES = {
    (True, True): "Wrote the instructions to {}.",
    (True, False): "The instructions are already in {}.",
    (False, True): "Removed the instructions from {}.",
    (False, False): "The instructions are not in {}.",
}


def install(args: argparse.Namespace) -> None:
    _set_installed(args, True, settings=True, agents=args.agents)


def uninstall(args: argparse.Namespace) -> None:
    _set_installed(args, False, settings=not args.agents, agents=True)


def _set_installed(args: argparse.Namespace, wanted: bool, settings: bool, agents: bool) -> None:
    location = locate(os.getcwd())
    path, changed, lines = hook.settings_path(location), False, []
    # Planned first, so that a refusal of either file leaves both as they are.
    edit = instructions.plan_edit(str(location.checkout), wanted) if agents else None
    if settings:
        changed = hook.set_installed(location, wanted)
        lines.append(_HOOK_OUTCOMES[wanted, changed].format(path))
    result: Json = {"path": path, "installed": wanted, "changed": changed} if settings else {}
    if edit and (args.agents or edit.changed):
        edit.apply()
        result["agents"] = {"path": edit.path, "installed": wanted, "changed": edit.changed}
        lines.append(_BLOCK_OUTCOMES[wanted, edit.changed].format(edit.path))
    reply(args, result, map(printable, lines))


def run(args: argparse.Namespace) -> None:
    try:
        _print_report(args)
    except Exception as error:  # noqa: BLE001 - nothing may keep a session from starting
        cause = error.cause if isinstance(error, GraftError) else repr(error)
        terminal.Console().warn(f"no report on work in flight: {cause}")


def _print_report(args: argparse.Namespace) -> None:
    start = _event_directory() or os.getcwd()
    location = locate(start)
    roots = filter(None, (location.checkout, location.main))
    in_use = os.path.isdir(location.directory) or any(map(checklist.changes_in, roots))
    if not in_use and not Inventory(location.directory, location.repository).had_files:
        return  # a project that does not use work state gets no directory for it
    report = resume.make_report(location, start, args.config)
    damaged = report.lost or any(each["event"] == "corrupt" for each in report.drift)
    if not in_flight(report) and not damaged:
        return
    counts = (
        (len(report.workflows), "unfinished workflow"),
        (report.tasks.total - report.tasks.completed, "open task"),
        (len(report.feedback), "open feedback item"),
    )
    summary = ", ".join(plural(count, noun) for count, noun in counts if count) or "work state"
    if report.workflows:
        summary += f" ({display.fit(workflow.headline(report.workflows[0])[:200], 100)})"
    for views in (report.tasks.in_progress, report.tasks.blocked, report.tasks.ready):
        views.sort(key=lambda view: view.change not in report.changes_here)
    for briefing_limit, limit, size in _SIZES:
        lines = [instructions.INSTRUCTIONS, "", _HEADING]
        for title, body in sections(report, limit, briefing_limit):
            lines += [title, *(_shortened(f"  {line}", size) for line in body)]
        context = {"hookEventName": hook.EVENT, "additionalContext": "\n".join(lines)}
        output = jsonio.dumps({"hookSpecificOutput": context, "systemMessage": f"graft: {summary}"})
        if len(output) < _MAX_OUTPUT:
            break
    terminal.write([output + b"\n"])


def _shortened(line: str, size: int) -> str:
    """Cut a line to about `size` bytes of JSON, in which one character may take several."""
    kept = line[:size]
    while (used := len(jsonio.dumps(kept))) > size:
        kept = kept[: len(kept) * size // used]
    return line if kept == line else f"{kept}…"


def _event_directory() -> str | None:
    """Read the event on stdin and return its `cwd`, which follows a session into a worktree."""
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

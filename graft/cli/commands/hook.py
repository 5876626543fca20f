"""`graft hook`: the report of `graft resume`, at the start of a session."""

import argparse
import contextlib
import os
import select

from graft.cli.commands import workflow
from graft.cli.commands.resume import in_flight, sections
from graft.cli.commands.work_session import confirm
from graft.cli.output import tables, terminal
from graft.errors import GraftError
from graft.system import jsonio
from graft.system.text import plural
from graft.work import hook, resume
from graft.work.store import locate
from graft.work.tasks import checklist

_MAX_OUTPUT = 9500


def install(args: argparse.Namespace) -> None:
    path, changed = hook.set_installed(locate(os.getcwd()), True)
    sentence = f"Installed the hook in {path}." if changed else f"The hook is already in {path}."
    confirm(args, {"path": path, "installed": True, "changed": changed}, sentence)


def uninstall(args: argparse.Namespace) -> None:
    path, changed = hook.set_installed(locate(os.getcwd()), False)
    sentence = f"Removed the hook from {path}." if changed else f"The hook is not in {path}."
    confirm(args, {"path": path, "installed": False, "changed": changed}, sentence)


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
    if not os.path.isdir(location.directory) and not any(map(checklist.changes_in, roots)):
        return  # a project that does not use work state gets no directory for it
    report = resume.make_report(location, start, args.config)
    if not in_flight(report) and not any(each["event"] == "corrupt" for each in report.drift):
        return
    counts = (
        (len(report.workflows), "unfinished workflow"),
        (report.tasks.total - report.tasks.completed, "open task"),
        (len(report.feedback), "open feedback item"),
    )
    summary = ", ".join(plural(count, noun) for count, noun in counts if count) or "work state"
    if report.workflows:
        summary += f" ({tables.fit(workflow.headline(report.workflows[0])[:200], 100)})"
    for limit, width in ((8, 300), (5, 200), (3, 120), (1, 60), (0, 20)):
        lines = ["Work in flight in this repository, as recorded by graft:"]
        for title, body in sections(report, limit):
            lines += [title, *(tables.fit(f"  {line}", width) for line in body)]
        context = {"hookEventName": hook.EVENT, "additionalContext": "\n".join(lines)}
        output = jsonio.dumps({"hookSpecificOutput": context, "systemMessage": f"graft: {summary}"})
        if len(output) < _MAX_OUTPUT:
            break
    terminal.write([output + b"\n"])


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

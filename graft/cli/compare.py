"""`graft state diff`, `bisect` and `check`."""

import argparse
import os
from typing import Any

from graft import times, values
from graft.cli import tables, terminal, timeline
from graft.cli.terminal import Console, styled
from graft.errors import GraftError
from graft.history import bisect as bisection
from graft.history import checks
from graft.history.diff import diff as compare
from graft.history.diff import differences
from graft.state.site import Site
from graft.text import plural, printable, some

_COLOURS = {"pass": "green", "fail": "red", "error": "yellow"}


def _site(args: argparse.Namespace) -> Site:
    return Site.open(os.getcwd(), args.config, Console())


def diff(args: argparse.Namespace) -> int:
    found = compare(_site(args), args.name, args.old, args.new, args.jq)
    if args.format == "json":
        terminal.write(tables.json_rows((each._asdict() for each in found), "json"))
        return 0
    head = ["path", "old", "new", "delta"]
    rows = [
        [
            tables.heading(each.path),
            "" if each.change == "added" else tables.brief(each.old),
            "" if each.change == "removed" else tables.brief(each.new),
            tables.signed(each.delta) if each.change == "changed" else each.change,
        ]
        for each in found
    ]
    numbers = all(not isinstance(value, str) for each in found for value in (each.old, each.new))
    lay_out = tables.markdown if args.format == "markdown" else tables.table
    terminal.say(
        *lay_out(head, rows, (1, 2, 3) if numbers else (3,)) if rows else ["No differences."]
    )
    return 0


def bisect(args: argparse.Namespace) -> int:
    goal = bisection.Goal(args.jq, args.above, args.below, args.fails)
    turn = bisection.bisect(_site(args), args.name, args.range, goal)
    last, certain = turn.candidates[-1], len(turn.candidates) == 1
    if args.json:
        terminal.say_json(
            {
                "commit": last.id if certain else None,
                "date": times.stamp(last.time) if certain else None,
                "subject": last.subject if certain else None,
                "range": f"{turn.before.id}..{last.id}",
                "candidates": [commit.id for commit in turn.candidates],
                "old": turn.old.value,
                "new": turn.new.value,
                **({"error": turn.new.error.summary} if turn.new.error else {}),
            }
        )
        return 0 if certain else 3
    lines = [f"The first commit where {goal}:"]
    if not certain:
        span = f"{turn.before.id[:7]}..{last.id[:7]}"
        lines = [f"Failing commits hide where {goal}. It is one of {span}:"]
    for commit in turn.candidates:
        date = times.stamp(commit.time)[:10]
        lines.append(f"{styled(commit.id, 'yellow')}  {date}")
        lines.append(tables.fit(f"  {printable(commit.subject)}", tables.screen_width()))
    if turn.new.error:
        lines.append(f"  {printable(turn.new.error.summary)}")
    else:
        changes = differences(values.flatten(turn.old.value), values.flatten(turn.new.value))
        lines += (
            f"  {tables.heading(each.path)}  {timeline.worded(each)}" for each in changes[:20]
        )
    terminal.say(*lines)
    return 0 if certain else 3


def check(args: argparse.Namespace) -> int:
    verdicts = checks.run(_site(args), args.checks, args.base)
    if args.format == "json":
        terminal.write(tables.json_rows(map(_as_json, verdicts), "json"))
    else:
        terminal.say(*check_lines(verdicts, args.format == "markdown"))
    stopped: dict[tuple[str, str, str], list[str]] = {}
    for verdict in verdicts:
        if error := verdict.error:
            problem = error.cause, error.remedy, error.details
            stopped.setdefault(problem, []).append(verdict.check.name)
    for (cause, *rest), names in stopped.items():
        terminal.tell(terminal.worded(GraftError(f"check {some(names)}: {cause}", *rest)))
    statuses = {verdict.status for verdict in verdicts}
    return 1 if "error" in statuses else 3 if "fail" in statuses else 0


def _as_json(verdict: checks.Verdict) -> dict[str, Any]:
    return {
        "check": verdict.check.name,
        "query": verdict.check.query,
        "description": verdict.check.description,
        "status": verdict.status,
        "value": verdict.value,
        "base": verdict.base,
        "base_commit": verdict.base_commit,
        "delta": verdict.delta,
        "breaches": [breach._asdict() for breach in verdict.breaches],
        **({"error": verdict.error.summary} if verdict.error else {}),
    }


def limits_of(verdict: checks.Verdict) -> list[str]:
    """What broke and by how much or, if nothing did, what was asked."""
    broken = [f"{b.limit} {b.allowed} broken by {tables.brief(b.by)}" for b in verdict.breaches]
    return broken or [", ".join(f"{name} {limit}" for name, limit in verdict.check.limits.items())]


def check_lines(verdicts: list[checks.Verdict], markdown: bool) -> list[str]:
    head = ["result", "check", "value", "base", "delta", "limit"]
    rows = []
    for each in verdicts:
        numbers = ["" if n is None else tables.brief(n) for n in (each.value, each.base)]
        first, *more = ["; ".join(limits_of(each))] if markdown else limits_of(each)
        status = each.status if each.status == "pass" else each.status.upper()
        rows.append(
            [status, printable(each.check.name), *numbers, tables.signed(each.delta), first]
        )
        rows += ([*[""] * 5, limit] for limit in more)
    if markdown:
        lines = list(tables.markdown(head, rows, (2, 3, 4)))
    else:
        lines = tables.table(head, rows, (2, 3, 4), whole=(5,))
        for at, row in enumerate(rows, 1):
            if status := row[0]:
                lines[at] = styled(status, _COLOURS[status.lower()]) + lines[at][len(status) :]
    passed = sum(verdict.status == "pass" for verdict in verdicts)
    base = next((each.base_commit for each in verdicts if each.base_commit), None)
    against = f", against the base {base[:7]}" if base else ""
    return [*lines, "", f"{passed} of {plural(len(verdicts), 'check')} passed{against}."]

"""`graft state diff` and `bisect`."""

import argparse
import os

from graft import jsonio, times, values
from graft.cli import tables, terminal, timeline
from graft.cli.terminal import Console, styled
from graft.history import bisect as bisection
from graft.history.diff import Difference, differences
from graft.history.diff import diff as compare
from graft.state.site import Site
from graft.text import printable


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
            *_sides(each),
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


def _sides(difference: Difference) -> tuple[str, str]:
    _, change, old, new, _ = difference
    if change == "changed" and tables.brief(old) == tables.brief(new):  # as 1 and "1" are
        return jsonio.dumps(old).decode(), jsonio.dumps(new).decode()
    return "" if change == "added" else tables.brief(
        old
    ), "" if change == "removed" else tables.brief(new)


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

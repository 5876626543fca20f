"""`graft state bisect`."""

import argparse
import os

from graft.cli.output import tables, terminal, timeline
from graft.cli.output.terminal import Console, styled
from graft.history import bisect as bisection
from graft.history.diff import differences
from graft.query.project import open_project
from graft.system import times, values
from graft.system.text import printable


def bisect(args: argparse.Namespace) -> int:
    goal = bisection.Goal(args.jq, args.above, args.below, args.fails)
    with open_project(os.getcwd(), args.config, Console()) as project:
        found = bisection.bisect(project, args.name, args.range, goal)
    last, certain = found.candidates[-1], len(found.candidates) == 1
    if args.json:
        terminal.print_json(
            {
                "commit": last.id if certain else None,
                "date": times.stamp(last.time) if certain else None,
                "subject": last.subject if certain else None,
                "range": f"{found.before.id}..{last.id}",
                "candidates": [commit.id for commit in found.candidates],
                "old": found.old.value,
                "new": found.new.value,
                **({"error": found.new.error.summary} if found.new.error else {}),
            }
        )
        return 0 if certain else 3
    lines = [f"The first commit where {goal}:"]
    if not certain:
        span = f"{found.before.id[:7]}..{last.id[:7]}"
        lines = [f"Failing commits hide where {goal}. It is one of {span}:"]
    for commit in found.candidates:
        date = times.stamp(commit.time)[:10]
        lines.append(f"{styled(commit.id, 'yellow')}  {date}")
        lines.append(tables.fit(f"  {printable(commit.subject)}", tables.screen_width()))
    if found.new.error:
        lines.append(f"  {printable(found.new.error.summary)}")
    else:
        changes = differences(values.flatten(found.old.value), values.flatten(found.new.value))
        lines += (
            f"  {tables.heading(each.path)}  {timeline.format_difference(each)}"
            for each in changes[:20]
        )
    terminal.print_lines(*lines)
    return 0 if certain else 3

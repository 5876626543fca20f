"""`graft state bisect`."""

import argparse
import os
from collections.abc import Iterator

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
    reply = {
        "commit": last.id if certain else None,
        "date": times.stamp(last.time) if certain else None,
        "subject": last.subject if certain else None,
        "range": f"{found.before.id}..{last.id}",
        "candidates": [commit.id for commit in found.candidates],
        "old": found.old.value,
        "new": found.new.value,
        **({"error": found.new.error.summary} if found.new.error else {}),
    }

    def lines() -> Iterator[str]:
        if certain:
            yield f"The first commit where {goal}:"
        else:
            span = f"{found.before.id[:7]}..{last.id[:7]}"
            yield f"Failing commits hide where {goal}. It is one of {span}:"
        for commit in found.candidates:
            yield f"{styled(commit.id, 'yellow')}  {times.stamp(commit.time)[:10]}"
            yield tables.fit(f"  {printable(commit.subject)}", tables.screen_width())
        if found.new.error:
            yield f"  {printable(found.new.error.summary)}"
            return
        changes = differences(values.flatten(found.old.value), values.flatten(found.new.value))
        for each in changes[:20]:
            yield f"  {tables.heading(each.path)}  {timeline.format_difference(each)}"

    terminal.print_either(args.json, reply, lines())
    return 0 if certain else 3

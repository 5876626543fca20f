"""`graft state bisect`."""

import argparse
import os
from collections.abc import Iterator

from graft.cli.output import tables, terminal, timeline
from graft.cli.output.terminal import Console, styled
from graft.history import bisect as bisection
from graft.history.bisect_search import Crossing, Found, Goal
from graft.history.diff import differences
from graft.query.project import open_project
from graft.system import times, values
from graft.system.text import plural, printable

_MAX_LISTED = 20


def bisect(args: argparse.Namespace) -> int:
    goal = Goal(args.jq, args.above, args.below, args.fails)
    with open_project(os.getcwd(), args.config, Console()) as project:
        found = bisection.bisect(project, args.name, args.range, goal, args.all_parents)
    reply = _as_json(found.crossing) | {
        "untried": found.untried,
        "merges": [merge.id for merge in found.merges],
        "other_crossings": [_as_json(each) | {"back": each.back} for each in found.others],
    }
    terminal.print_either(args.json, reply, _lines(found, goal, args))
    return 0 if len(found.candidates) == 1 else 3


def _as_json(crossing: Crossing) -> dict[str, object]:
    last, certain = crossing.candidates[-1], len(crossing.candidates) == 1
    return {
        "commit": last.id if certain else None,
        "date": times.stamp(last.time) if certain else None,
        "subject": last.subject if certain else None,
        "range": f"{crossing.before.id}..{last.id}",
        "candidates": [commit.id for commit in crossing.candidates],
        "old": crossing.old.value,
        "new": crossing.new.value,
        **({"error": crossing.new.error.summary} if crossing.new.error else {}),
    }


def _lines(found: Found, goal: Goal, args: argparse.Namespace) -> Iterator[str]:
    crossing, width = found.crossing, tables.screen_width()
    if len(found.candidates) == 1:
        yield f"The first commit where {goal}:"
    else:
        yield f"Failing commits hide where {goal}. It is one of {crossing.span}:"
    for commit in found.candidates:
        yield f"{styled(commit.id, 'yellow')}  {times.stamp(commit.time)[:10]}"
        yield tables.fit(f"  {printable(commit.subject)}", width)
    if crossing.new.error:
        yield f"  {printable(crossing.new.error.summary)}"
    else:
        old, new = values.flatten(crossing.old.value), values.flatten(crossing.new.value)
        for change in differences(old, new)[:_MAX_LISTED]:
            yield f"  {tables.heading(change.path)}  {timeline.format_difference(change)}"
    for merge in reversed(found.merges):
        yield tables.fit(f"Merged by {merge.id[:7]}  {printable(merge.subject)}", width)
    if found.untried:
        yield f"{plural(found.untried, 'commit')} amid failing ones went untried. To try all, run"
        selection = crossing.span + " --all-parents" * args.all_parents
        yield f"`graft state history {args.name} {selection}` and bisect again."
    if found.others:
        yield "Known results turn more than once, so this may not be the commit you want:"
    for each in found.others[:_MAX_LISTED]:
        subject = f"  {printable(each.candidates[0].subject)}" * (len(each.candidates) == 1)
        yield tables.fit(f"  {'back ' if each.back else 'again'} at {each.span}{subject}", width)
    if len(found.others) > _MAX_LISTED:
        yield f"  and {len(found.others) - _MAX_LISTED:,} more, which --json lists"

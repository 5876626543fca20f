"""`graft state diff`."""

import argparse
import os

from graft.cli.output import tables, terminal
from graft.cli.output.terminal import Console
from graft.history.diff import Difference
from graft.history.diff import diff as compare
from graft.query.project import open_project
from graft.system import jsonio


def diff(args: argparse.Namespace) -> int:
    with open_project(os.getcwd(), args.config, Console()) as project:
        found = compare(project, args.name, args.old, args.new, args.jq)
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
    terminal.print_lines(
        *lay_out(head, rows, (1, 2, 3) if numbers else (3,)) if rows else ["No differences."]
    )
    return 0


def _sides(difference: Difference) -> tuple[str, str]:
    _, change, old, new, _ = difference
    if change == "changed" and tables.brief(old) == tables.brief(new):  # as 1 and "1" are
        return jsonio.dumps(old).decode(), jsonio.dumps(new).decode()
    before = "" if change == "added" else tables.brief(old)
    return before, "" if change == "removed" else tables.brief(new)

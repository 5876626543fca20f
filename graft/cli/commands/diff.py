"""`graft state diff`."""

import argparse
import os

from graft.cli.output import tables, terminal
from graft.cli.output.terminal import Console
from graft.history.diff import Difference
from graft.history.diff import diff as compare
from graft.query.project import open_project
from graft.system import jsonio


def diff(args: argparse.Namespace) -> None:
    with open_project(os.getcwd(), args.config, Console()) as project:
        found = compare(project, args.name, args.old, args.new, args.jq)
    if args.format == "json":
        terminal.write(tables.json_rows((each._asdict() for each in found), "json"))
    elif found:
        numbers = not any(isinstance(side, str) for each in found for side in (each.old, each.new))
        lay_out = tables.markdown if args.format == "markdown" else tables.table
        head, rows = ["path", "old", "new", "delta"], list(map(_cells, found))
        terminal.print_lines(*lay_out(head, rows, right=(1, 2, 3) if numbers else (3,)))
    else:
        terminal.print_lines("No differences.")


def _cells(difference: Difference) -> list[str]:
    path, change, old, new, delta = difference
    before = "" if change == "added" else tables.brief(old)
    after = "" if change == "removed" else tables.brief(new)
    if change != "changed":
        return [tables.heading(path), before, after, change]
    if before == after:  # as for 1 and "1"
        before, after = jsonio.dumps(old).decode(), jsonio.dumps(new).decode()
    return [tables.heading(path), before, after, tables.signed(delta)]

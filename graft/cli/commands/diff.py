"""`graft state diff`."""

import argparse
import os

from graft.cli.output import changes, tables, terminal
from graft.cli.output.terminal import Console
from graft.history.diff import diff as compare
from graft.query.project import open_project


def diff(args: argparse.Namespace) -> None:
    for_people = args.format != "json"
    with open_project(os.getcwd(), args.config, Console()) as project:
        values, details = compare(project, args.name, args.old, args.new, args.jq, for_people)
    if not for_people:
        found = values + [each.difference for each in details.changed] if details else values
        terminal.write(tables.json_rows((each._asdict() for each in found), "json"))
        return
    lines: list[str] = []
    for table in (changes.of_values(values), details and changes.of_details(details)):
        if table and table.rows:
            lines += ["", *table.lines(markdown=args.format == "markdown")]
    terminal.print_lines(*lines[1:] or ["No differences."])

"""`graft state record`."""

import argparse
import os

from graft.cache.entry import MAX_OUTPUT
from graft.cli.output import terminal
from graft.cli.output.terminal import Console
from graft.config import Query
from graft.errors import GraftError
from graft.parsers.formats import Report
from graft.query import record as recording
from graft.query.command import reports
from graft.query.project import open_project
from graft.system.text import printable


def record(args: argparse.Namespace) -> None:
    if not args.files and os.isatty(0):
        args.usage_error("name a FILE, or pipe the report in")
    with open_project(os.getcwd(), args.config, Console()) as project:
        query = project.config.query(args.name)
        names = {os.path.realpath(name): name for name in args.files or ["-"]}.values()
        found = [report for name in names for report in _read(query, name)]
        root = project.repository.root or os.getcwd()
        found = [each._replace(location=os.path.relpath(each.name, root)) for each in found]
        result = recording.record(project, query, args.commit, found)
    if args.json:
        terminal.write([*result.envelope(pretty=True), b"\n"])
    else:
        commit = result.metadata.commit_hash[:7]
        terminal.print_lines(f"Recorded '{printable(query.name)}' for commit {commit}.")


def _read(query: Query, name: str) -> list[Report]:
    if os.path.isdir(name):
        if not (found := reports.read(query, name, name)):
            raise GraftError(f"the directory {name} holds no report")
        return found
    # Not `reports.read`, which refuses pipes such as that of <(command).
    with open(0 if name == "-" else name, "rb", closefd=name != "-") as file:
        report = Report("stdin" if name == "-" else name, file.read(MAX_OUTPUT + 1))
    if len(report.content) > MAX_OUTPUT:
        raise GraftError(f"{report.name} is larger than the limit of {MAX_OUTPUT >> 20} MiB")
    return [report]

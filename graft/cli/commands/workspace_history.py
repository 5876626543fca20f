"""`graft workspace history`: the history of each repository in turn."""

import argparse
import contextlib
import os
from collections.abc import Generator, Iterator
from typing import Any

from graft.cli.commands import history as one
from graft.cli.commands.workspace import members_of, no_member_has, note_skipped
from graft.cli.output import sheets, tables, terminal, timeline
from graft.cli.output.terminal import Console
from graft.cli.output.trends import MOST_TRENDS, Trend, trend_lines
from graft.config.workspace import Member
from graft.errors import GraftError, NotCached
from graft.history import selection, series
from graft.history.rows import Row
from graft.query import workspaces
from graft.system import jqlang
from graft.system.text import printable

Each = Iterator[tuple[str, Iterator[Row]]]  # the name and the rows of each repository

_FEWEST_TRENDS = 6  # for each repository: enough for the summary of a test run


class _Histories:
    """Runs the sweeps, and warns of each repository that fails instead of stopping."""

    def __init__(self, args: argparse.Namespace, console: Console) -> None:
        self._args, self._console = args, console
        self.members = members_of(args, console)
        self._runner = one.runner_of(args)
        self.problems: dict[str, GraftError] = {}
        self._skipped: set[str] = set()

    def _rows(self, member: Member) -> Generator[Row, None, None]:
        """Yield a repository's rows. Close the generator if you do not exhaust it."""
        args = self._args
        try:
            project = workspaces.open_member(member, args.config, self._console)
            if project is None or args.name not in project.config.queries:
                self._skipped.add(member.name)
                note_skipped(member, args.name, self._console)
                return
            with project:
                yield from one.rows_of(project, args, self._runner)
        except selection.NoneSelected as error:  # a repository may be quiet without being broken
            self._console.note(f"{member.name}: {error.cause}")
        except GraftError as error:
            self._fail(member, error)
        except OSError as error:
            self._fail(member, workspaces.failure_of(error))

    def _fail(self, member: Member, error: GraftError) -> None:
        self.problems[member.name] = error
        self._console.warn(f"{member.name}: {error.summary}")

    def each(self) -> Generator[tuple[str, Iterator[Row]], None, None]:
        """Yield each repository's name with its rows, which last until the next is asked for."""
        for member in self.members:
            with contextlib.closing(self._rows(member)) as rows:
                yield member.name, rows
        if self.members and len(self._skipped) == len(self.members):
            raise no_member_has(self._args.name)


def history(args: argparse.Namespace) -> int:
    one.take_range(args)
    if args.jq is not None:  # mistakes in the flags are no fault of a repository
        jqlang.check(args.jq)
    if args.since is not None:
        selection.moment(args.since)
    for_programs = args.format in one.FOR_PROGRAMS
    histories = _Histories(args, Console(spinner=False, bar=not (for_programs and os.isatty(1))))
    with contextlib.closing(histories.each()) as each:
        if for_programs:
            terminal.write(tables.json_rows(_as_json(each, histories.problems), args.format))
        elif args.format == "table":
            _print_tables(each, len(histories.members), args)
        else:
            one.print_sheets(dict(_sheets(each, histories.problems, args)), args)
    problems = histories.problems.values()
    return 1 if any(not isinstance(each, NotCached) for each in problems) else 3 if problems else 0


def _as_json(each: Each, problems: dict[str, GraftError]) -> Iterator[dict[str, Any]]:
    for name, rows in each:
        has_rows = False
        for row in rows:
            has_rows = True
            yield {"repository": name} | one.as_json(row)
        if not has_rows and name in problems:
            yield {"repository": name, "error": problems[name].summary}


def _sheets(
    each: Each, problems: dict[str, GraftError], args: argparse.Namespace
) -> Iterator[tuple[str, sheets.Sheet]]:
    for name, rows in each:
        if sheet := sheets.sheet_of(rows, one.is_grouped(args)):
            yield name, sheet._replace(rows=list(sheet.rows))  # before its sweep is closed
        elif name in problems:
            no_commit = Row("", "", "", [], None, problems[name].summary, False)
            yield name, sheets.Sheet([], [(no_commit, None)])


def _print_tables(each: Each, count: int, args: argparse.Namespace) -> None:
    """Print a table for each repository, and then all their trends together."""
    most_trends = max(MOST_TRENDS // max(count, 1), _FEWEST_TRENDS)
    trends: list[Trend] = []
    left_out: list[str] = []
    gap: list[str] = []
    is_cut = False
    for name, rows in each:
        found = timeline.timeline_of(series.tabulate(rows, one.is_grouped(args)), name, most_trends)
        if lines := list(found.lines):
            terminal.print_lines(*gap, *lines)
            gap = [""]
        trends += found.trends
        is_cut |= found.is_cut
        if found.left_out:
            left_out.append(f"and {found.left_out} in {printable(name)}")
    terminal.print_lines(*trend_lines(trends))
    if is_cut:
        one.print_left_out(left_out)

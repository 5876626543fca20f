"""`graft state report`: one HTML page that needs nothing else."""

import argparse
import contextlib
import errno
import os
import sys
import tempfile
from collections.abc import Iterator
from importlib import resources
from typing import Any

from graft.cache.entry import Result
from graft.checks import gate
from graft.cli.commands.history import runner_of, selection_of
from graft.cli.output import timeline
from graft.cli.output.breakdown import Breakdown
from graft.cli.output.page import CHARTS, QueryHistory, depth, render
from graft.cli.output.terminal import Console
from graft.config import Query
from graft.errors import GraftError, NotCached
from graft.history import rows
from graft.history.rows import Row
from graft.query.evaluation import Evaluation, Options
from graft.query.groups.reports import Ungroupable
from graft.query.project import Project, open_project
from graft.query.subject import find_subject
from graft.system import files, values


def report(args: argparse.Namespace) -> None:
    plotly = _plotly()
    with _explaining_write_errors(args.output):
        _require_writable(args.output)
    console = Console()
    with open_project(os.getcwd(), args.config, console) as project:
        # With no queries at all, asking for any name gives the error that says so.
        names = dict.fromkeys(args.names or project.config.queries or [""])
        queries = [project.config.query(name) for name in names]
        histories = list(_histories(project, queries, args))
        current = _current(project, queries, args.cached)
        # Last, since a check that runs in place may leave files in the working tree.
        verdicts = gate.run(project, [], args.base, args.cached) if project.config.checks else []
    name = project.config.name or project.repository.name
    page = render(name, histories, current, verdicts, plotly)
    with _explaining_write_errors(args.output):
        files.rewrite(args.output, page.encode(errors="backslashreplace"))
    some_charted = not all(each.problem for each in histories)  # else the error has the remedy
    for each in histories:
        if problem := each.problem:
            has_remedy = some_charted and isinstance(problem, NotCached) and problem.remedy
            remedy = f". {problem.remedy}" if has_remedy else ""
            console.warn(f"'{each.query.name}' is not charted: {problem.summary}{remedy}")
    console.note(f"wrote {args.output}")
    if all(isinstance(each.problem, NotCached) for each in histories):
        remedies = (each.problem.remedy for each in histories if each.problem)
        cause = f"there is no {'cached' if args.cached else 'recorded'} history to chart"
        raise NotCached(cause, next(filter(None, remedies), "Run it without --cached."))
    if not some_charted:
        raise GraftError("no query gave a result at any commit", "The page lists the reasons.")


def _plotly() -> str:
    try:
        return (resources.files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8")
    except (ImportError, OSError):
        raise GraftError(
            "a report needs plotly, which is not installed",
            "Install graft with its extra: pip install 'graft-state[report]'",
        ) from None


@contextlib.contextmanager
def _explaining_write_errors(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"cannot write {path}: {error.strerror}"
        raise GraftError(cause, "Give -o a file in a directory that you can write to.") from None


def _require_writable(path: str) -> None:
    """Raise now if the page cannot be written, rather than after a long sweep."""
    with contextlib.suppress(FileNotFoundError):
        os.stat(path)
    real = os.path.realpath(path)
    # The page is renamed into place, which would replace a device or a pipe.
    if path.endswith("/") or (os.path.exists(real) and not os.path.isfile(real)):
        raise OSError(errno.EINVAL, "it is not a regular file")
    if os.path.exists(real) and not os.access(real, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    tempfile.TemporaryFile(dir=os.path.dirname(real)).close()


def _histories(
    project: Project, queries: list[Query], args: argparse.Namespace
) -> Iterator[QueryHistory]:
    refreshed: set[str] = set()  # queries may share parts
    for query in queries:
        refresh = project.names_with_parts(query.name) - refreshed if args.refresh else set()
        refreshed |= refresh
        try:
            yield _sweep(project, query, args, args.by or query.by or None, refresh)
        except Ungroupable as error:
            if args.by and args.names:
                raise
            project.reporter.warn(f"{error.cause}; it is charted as a whole")
            yield _sweep(project, query, args, None, refresh)


def _sweep(
    project: Project, query: Query, args: argparse.Namespace, by: str | None, refresh: set[str]
) -> QueryHistory:
    problem = None
    selection, runner = selection_of(args), runner_of(args)
    history = rows.history(
        project, query.name, selection, runner, None, True, by=by, refresh=refresh
    )

    def each_row() -> Iterator[Row]:
        nonlocal problem
        try:
            yield from history
        except (rows.AllFailed, NotCached) as error:
            problem = error

    with contextlib.closing(history):
        if by:
            breakdown = Breakdown(each_row())
            columns = breakdown.columns([None, *breakdown.largest_first()])
            found, flats = breakdown.rows, list(breakdown.flats(columns[:CHARTS]))
            charted = set(_paths_to_chart(flats))
            paths = [name for name in map(breakdown.name, columns[:CHARTS]) if name in charted]
            left_out = list(map(breakdown.name, columns[CHARTS:]))
        else:
            flats, _ = timeline.flattened(found := list(each_row()))
            paths = _paths_to_chart(flats)
            left_out = paths[CHARTS:]
    charts = {path: [_plottable(flat.get(path)) for flat in flats] for path in paths[:CHARTS]}
    without_data = [row._replace(json=None) for row in found]
    return QueryHistory(query, without_data, charts, left_out, problem, bool(by))


def _plottable(value: Any) -> values.Number | None:
    return value if values.is_number(value) and abs(value) <= sys.float_info.max else None


def _paths_to_chart(flats: list[timeline.Flat]) -> list[str]:
    """Return the paths to chart: first those whose values change, and the least nested first."""
    first: dict[str, values.Number] = {}
    changing = set()
    for flat in reversed(flats):
        for path, value in flat.items():
            if _plottable(value) is not None and first.setdefault(path, value) != value:
                changing.add(path)
    return sorted(first, key=lambda path: (path not in changing, depth(path)))


def _current(
    project: Project, queries: list[Query], cached: bool
) -> dict[str, Result | GraftError]:
    """Return each query's result for the working tree, or why it has none."""
    answers: dict[str, Result | GraftError] = {}
    options, evaluation = Options(cached_only=cached), None
    for query in queries:
        try:
            evaluation = evaluation or Evaluation(
                project, find_subject(project, None, True), options
            )
            answers[query.name] = evaluation.answer(query)
        except GraftError as error:
            answers[query.name] = error
    return answers

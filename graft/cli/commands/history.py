"""`graft state history`."""

import argparse
import contextlib
import os
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from graft.cli.output import group_timeline, tables, terminal, timeline
from graft.cli.output.breakdown import Breakdown
from graft.cli.output.terminal import Console
from graft.errors import GraftError
from graft.git import repository
from graft.history import rows as history_rows
from graft.history import sweep
from graft.history.rows import Row
from graft.history.selection import Selection
from graft.query.project import open_project
from graft.system import jsonio, values
from graft.system.text import plural, printable

FlatRows = Iterable[tuple[Row, timeline.Flat]]  # each row with its values by path


def selection_of(args: argparse.Namespace) -> Selection:
    return Selection(
        args.range,
        args.count,
        args.since,
        args.tags,
        args.every,
        args.sample,
        args.all_parents,
        args.all,
    )


def runner_of(args: argparse.Namespace) -> sweep.Runner | None:
    if args.cached:
        return None
    if args.scheduler is None:
        return sweep.LocalRunner(args.jobs)
    import logging
    import warnings

    try:
        from graft.history.cluster import client
    except ImportError:
        raise GraftError(
            "--scheduler needs Dask, which is not installed",
            "Install the extra graft-state[cluster]: `pipx install '.[cluster]'` in a clone.",
        ) from None
    # Dask logs a traceback for each lost connection. graft reports those failures itself.
    logging.disable()
    warnings.filterwarnings("ignore", module="distributed")
    return client.cluster_runner(args.scheduler)


def history(args: argparse.Namespace) -> None:
    if args.span is not None:
        if args.range is not None:
            args.usage_error("give the range either as RANGE or with --range")
        args.range = args.span
    for_programs, in_columns = args.format in ("json", "jsonl"), args.by and args.jq is None
    # Rows that stream to the terminal are their own progress, and would tear a bar.
    streams = args.format != "table" and (for_programs or not in_columns)
    console = Console(spinner=False, bar=not (streams and os.isatty(1)))
    project = open_project(os.getcwd(), args.config, console)
    if project.config.query(args.name).per_file:
        repository.tune_for_reading_history()
        sys.setswitchinterval(0.0005)  # so that threads feed their processes without delay
    found = history_rows.history(
        project,
        args.name,
        selection_of(args),
        runner_of(args),
        args.jq,
        not for_programs,
        by=args.by,
        refresh=project.names_with_parts(args.name) if args.refresh else (),
    )
    gaps = 0
    problem: GraftError | None = None

    def rows() -> Iterator[Row]:
        """Yield the rows, and hold back an error after the last so that the output is whole."""
        nonlocal gaps, problem
        try:
            for row in found:
                gaps += row.error is not None and (args.cached or not row.unmeasured)
                yield row
        except GraftError as error:
            problem = error

    with project, contextlib.closing(found):
        if for_programs:
            terminal.write_soon(tables.json_rows(map(_as_json, rows()), args.format))
        elif in_columns:
            if (breakdown := Breakdown(rows())).rows:
                lines = _grouped(breakdown, args.format)
                terminal.write(terminal.encode_lines([line]) for line in lines)
        elif args.format != "table":
            lines = _csv_or_markdown(rows(), markdown=args.format == "markdown")
            terminal.write(terminal.encode_lines([line]) for line in lines)
        elif everything := list(rows()):
            terminal.print_lines(*timeline.lines(everything))
    if problem:
        raise problem
    if gaps and args.strict:
        raise GraftError(f"{plural(gaps, 'commit')} gave no result, and --strict was given")


def _as_json(row: Row) -> dict[str, Any]:
    fields: dict[str, Any] = {"commit": row.commit, "date": row.date, "subject": row.subject}
    if row.tags:
        fields["tags"] = row.tags
    if row.json is None:
        fields["error"] = row.error
    else:
        fields["data"] = jsonio.Verbatim(row.json)
    if row.unmeasured:
        fields["unmeasured"] = True
    if row.incomplete:
        fields["incomplete"] = True
    return fields


def _csv_or_markdown(rows: Iterator[Row], markdown: bool) -> Iterator[str]:
    """Yield CSV or Markdown. Nested data waits for the last commit, which may add a column."""
    seen = []
    for row in rows:
        seen.append(row)
        if row.json not in (None, b"null"):
            break
    if not seen:
        return
    flats: FlatRows
    if (seen[-1].json or b"").startswith((b"{", b"[")):
        seen += rows
        flat, paths = timeline.flattened(seen)
        flats = zip(seen, flat, strict=True)
    else:
        paths = ["."]
        flats = ((row, {".": row.data} if row.json else {}) for row in chain(seen, rows))
    yield from (_markdown if markdown else _csv)(flats, paths, bool(seen[0].tags))


def _grouped(history: Breakdown, format: str) -> Iterator[str]:
    if format == "table":
        return group_timeline.lines(history)
    if format == "csv":
        return _grouped_csv(history)
    columns = history.columns([None, *history.groups])
    flats = zip(history.rows, history.flats(columns), strict=True)
    return _markdown(flats, list(map(history.name, columns)) or ["."], bool(history.rows[0].tags))


def _grouped_csv(history: Breakdown) -> Iterator[str]:
    """Yield what `_csv` would, but format only the cells that change: there may be millions."""
    columns, tags = history.columns([None, *history.groups]), bool(history.rows[0].tags)
    yield from _csv([], list(map(history.name, columns)), tags)
    cells, blanks = dict.fromkeys(columns, "0"), [""] * len(columns)
    for row, changes in zip(history.rows, history.changes, strict=True):
        for column, value in (changes or {}).items():
            if column in cells:
                cells[column] = tables.csv_row([value])
        start = tables.csv_row([row.commit, row.date, row.subject, *[" ".join(row.tags)] * tags])
        error = tables.csv_row([row.error]) if row.error else ""
        yield ",".join([start, *(blanks if changes is None else cells.values()), error])


def _csv(rows: FlatRows, paths: list[str], tags: bool) -> Iterator[str]:
    fixed = ["commit", "date", "subject", *["tags"] * tags]
    yield tables.csv_row([*fixed, *tables.headings(paths, [*fixed, "error"]), "error"])
    for row, flat in rows:
        start = [row.commit, row.date, row.subject, *[" ".join(row.tags)] * tags]
        yield tables.csv_row([*start, *(flat.get(path, "") for path in paths), row.error or ""])


def _markdown(rows: FlatRows, paths: list[str], tags: bool) -> Iterator[str]:
    head = ["date", "tag" if tags else "commit", "subject", *map(tables.heading, paths)]
    yield from tables.markdown(head, [], right=range(3, len(head)))
    last: timeline.Flat = {}
    for row, flat in rows:
        cells = [row.date[:10], timeline.label(row), printable(row.subject)]
        for path in paths:
            delta = values.delta(last.get(path), flat.get(path))
            shown = tables.brief(flat[path]) if path in flat else ""
            cells.append(f"{shown} ({tables.signed(delta)})" if delta else shown)
        if row.error:
            cells[3] = printable(history_rows.reason(row) or "unmeasured")
        last |= flat
        yield tables.markdown_row(cells)

"""Format a history for the terminal: values and deltas by commit, then sparklines."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from graft.cli.output import tables
from graft.cli.output.terminal import styled
from graft.history import differences
from graft.history.differences import Difference
from graft.history.rows import Row, reason
from graft.system import values
from graft.system.text import plural, printable

_BARS = "▁▂▃▄▅▆▇█"
SUBJECT_MIN_WIDTH, SUBJECT_MAX_WIDTH = 16, 60
_CHANGES_SHOWN = 6
_DELTA, UNMEASURED = "+/-", "·"

Flat = dict[str, Any]  # a result's values by jq path


def flattened(rows: Sequence[Row]) -> tuple[list[Flat], list[str]]:
    """Return each row's values by path (empty for a failed commit), and all the paths."""
    distinct = {row.json: row for row in rows}
    flat = {json: values.flatten(row.data) if json else {} for json, row in distinct.items()}
    paths = list(dict.fromkeys(path for each in flat.values() for path in each))
    return [flat[row.json] for row in rows], paths


def label(row: Row) -> str:
    return printable(", ".join(row.tags)) or row.commit[:7]


def lines(rows: Sequence[Row]) -> Iterator[str]:
    flats, paths = flattened(rows)
    columns = [[row.date[:10] for row in rows], list(map(label, rows))]
    head = ["date", "tag" if rows[0].tags else "commit"]
    room = tables.screen_width() - sum(tables.widths([head, *zip(*columns, strict=True)])) - 4
    numeric = []
    for path in paths:
        for name, cells, is_number in columns_of(path, [flat.get(path, ...) for flat in flats]):
            if name != _DELTA:
                cells = [
                    UNMEASURED if row.unmeasured else cell
                    for row, cell in zip(rows, cells, strict=True)
                ]
            size = max(map(tables.width, {name, *cells}))
            room -= (size if is_number else min(size, 20)) + 2
            numeric += [len(head)] * is_number
            head.append(name)
            columns.append(cells)
        if room < -2 or len(head) > 40:
            yield from _changes_by_commit(rows, flats)
            break
    else:
        subjects = [printable(row.subject) for row in rows]
        if subject_fits := room >= SUBJECT_MIN_WIDTH:
            size = min(room, SUBJECT_MAX_WIDTH)
            columns.insert(2, [tables.fit(each, size) for each in subjects])
            head.insert(2, "subject")
        right = [at + subject_fits for at in numeric]
        first, *rest = tables.table(head, list(zip(*columns, strict=True)), right)
        yield first
        previous = None
        for row, subject, line in zip(rows, subjects, rest, strict=True):
            yield styled(line, "dim") if row.unmeasured else line
            if not subject_fits:
                yield styled(tables.fit(f"  {subject}", tables.screen_width()), "dim")
            if reason(row):
                yield error_line(row, previous)
            previous = row.error
        if paths and (count := sum(row.unmeasured for row in rows)):
            yield styled(f"{UNMEASURED} {plural(count, 'unmeasured commit')}", "dim")
    yield from trends(paths, flats)


def columns_of(path: str, series: list[Any]) -> Iterator[tuple[str, list[str], bool]]:
    """Yield (heading, cells, is numeric) for the values and their deltas. `...` is no value."""
    cells = ["" if value is ... else tables.brief(value) for value in series]
    is_number = any(map(values.is_number, series))
    yield tables.heading(path), cells, is_number
    if is_number:
        deltas, last = [], None
        for value in series:
            deltas.append("" if value == last else tables.signed(values.delta(last, value) or None))
            last = last if value is ... else value
        if any(deltas):
            yield _DELTA, deltas, True


def error_line(row: Row, previous: str | None) -> str:
    why = re.sub(r"^query '.*?' ", "", printable(reason(row) or "unmeasured"))
    text = "└ the same error" if row.error == previous and not row.unmeasured else f"└ {why}"
    lines = textwrap.wrap(text, tables.screen_width() - 4, max_lines=2, placeholder=" …")
    return styled("  " + "\n    ".join(lines), "dim" if row.unmeasured else "red")


def _changes_by_commit(rows: Sequence[Row], flats: list[Flat]) -> Iterator[str]:
    """List under each commit what it changed, for data that is too wide for columns."""
    width, previous = tables.screen_width(), None
    last: Row | None = None
    for row, flat in zip(rows, flats, strict=True):
        yield tables.fit(f"{row.date[:10]}  {label(row)}  {printable(row.subject)}", width)
        if row.error:
            yield error_line(row, previous)
        elif last is None or row.json != last.json:
            if last is None:
                changes = differences.between({}, flat)
            else:
                changes = differences.by_content(last.data, row.data)
            changes.sort(key=lambda change: -abs(change.delta or 0))
            for change in changes[:_CHANGES_SHOWN]:
                text = tables.fit(format_difference(change), width // 2)
                yield f"    {tables.fit_path(change.path, width - tables.width(text) - 6)}  {text}"
            if hidden := len(changes[_CHANGES_SHOWN:]):
                yield styled(f"    and {hidden:,} more; narrow it with --jq", "dim")
            last = row
        previous = row.error


def format_difference(change: Difference) -> str:
    old, new = tables.brief(change.old), tables.brief(change.new)
    if change.change != "changed":
        return new if change.change == "added" else f"{old} → gone"
    return f"{old} → {new}" + (f" ({tables.signed(change.delta)})" if change.delta else "")


def trends(paths: list[str], flats: list[Flat]) -> Iterator[str]:
    width = tables.screen_width()
    latest = next(filter(None, reversed(flats)), {})
    found = []
    for path in paths:
        series = [value if values.is_number(value := flat.get(path)) else None for flat in flats]
        if known := [value for value in series if value is not None]:
            delta, low, high = values.delta(known[0], known[-1]), min(known), max(known)
            change = Difference(path, "changed" if delta else "added", known[0], known[-1], delta)
            summary = format_difference(change)
            if path not in latest:
                summary += " → gone"
            elif not delta and low != high:
                summary += f" (between {tables.brief(low)} and {tables.brief(high)})"
            found.append((path, series, summary))
    if not found:
        return
    yield ""
    room = width - max(len(summary) for *_, summary in found) - 4
    name_size = min(max(tables.width(tables.heading(path)) for path, *_ in found), room * 2 // 3)
    for path, series, summary in found:
        name = tables.fit_path(path, name_size)
        line = styled(sparkline(series, max(min(room - name_size, 60), 2)), "cyan")
        yield f"{name}{' ' * (name_size - tables.width(name))}  {line}  {summary}"


def sparkline(series: Sequence[values.Number | None], size: int) -> str:
    """Draw up to `size` bars. A bar for several points shows the last, and a gap is a dot."""
    size = min(size, len(series))
    edges = [len(series) * step // size for step in range(size + 1)]
    points = [
        next((value for value in reversed(series[low:high]) if value is not None), None)
        for low, high in pairwise(edges)
    ]
    known = [value for value in series if value is not None]
    low = values.to_decimal(min(known))
    span = values.to_decimal(max(known)) - low
    return "".join(
        "·" if value is None else _BARS[round((values.to_decimal(value) - low) * 7 / (span or 1))]
        for value in points
    )

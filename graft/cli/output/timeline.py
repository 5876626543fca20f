"""Format a history for the terminal: values and deltas by commit, and a sparkline for each."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, repeat
from typing import Any, NamedTuple

from graft.cli.output import tables
from graft.cli.output.terminal import styled
from graft.history.columns import ABSENT
from graft.history.differences import Difference
from graft.history.rows import Row, reason
from graft.history.series import label
from graft.system import display, values
from graft.system.text import plural, printable

MOST_TRENDS = 20
_BARS = "▁▂▃▄▅▆▇█"
_SUBJECT_MIN_WIDTH, _SUBJECT_MAX_WIDTH = 16, 60
_UNMEASURED = "·"


class Trend(NamedTuple):
    name: str  # a jq path, or any other name after a dot
    series: list[Any]  # a value for each row, or ABSENT
    rows: Sequence[Row]
    repository: str | None = None


class Timeline(NamedTuple):
    """The lines about each commit, and the trends that go below them."""

    lines: Iterable[str]
    trends: list[Trend]
    left_out: str = ""  # what has no trend, as in "3 more groups"
    is_cut: bool = False  # whether another format would show more


class TableColumn(NamedTuple):
    heading: str
    cells: list[str]
    is_numeric: bool = False

    def width(self) -> int:
        return max(map(display.width, {self.heading, *self.cells}))


def commit_columns(rows: Sequence[Row], repository: str | None) -> list[TableColumn]:
    """Return the columns that say which commit each row is."""
    columns = [
        TableColumn("date", [row.date[:10] for row in rows]),
        TableColumn("tag" if rows[0].tags else "commit", list(map(label, rows))),
    ]
    if repository is not None:
        columns.insert(0, TableColumn("repository", [printable(repository)] * len(rows)))
    return columns


def value_columns(trend: Trend, with_deltas: bool = True) -> Iterator[TableColumn]:
    """Yield a column of values and, if they are numbers that change, one of their deltas."""
    name, series, rows, _ = trend
    cells = [
        display.brief(value) if value is not ABSENT else _UNMEASURED if row.unmeasured else ""
        for row, value in zip(rows, series, strict=True)
    ]
    is_numeric = any(map(values.is_number, series))
    yield TableColumn(tables.heading(name), cells, is_numeric)
    if is_numeric and with_deltas:
        deltas, last = [], None
        for value in series:
            deltas.append(
                "" if value == last else display.signed(values.delta(last, value) or None)
            )
            last = last if value is ABSENT else value
        if any(deltas):
            yield TableColumn("+/-", deltas, True)


def spare_width(columns: Iterable[TableColumn]) -> int:
    """Return how much of the screen the columns leave, if long texts are cut."""
    sizes = (each.width() if each.is_numeric else min(each.width(), 20) for each in columns)
    return tables.screen_width() + 2 - sum(size + 2 for size in sizes)


def table(
    rows: Sequence[Row],
    start: list[TableColumn],
    rest: list[TableColumn],
    notes: Iterable[str] = repeat(""),
) -> Iterator[str]:
    """Yield a table with the subjects after `start`, or below each row if there is no room.

    `notes` has a further line for each row, or "".
    """
    subjects, width = [printable(row.subject) for row in rows], tables.screen_width()
    room = spare_width([*start, *rest]) - 2
    if subject_fits := room >= _SUBJECT_MIN_WIDTH:
        size = min(room, _SUBJECT_MAX_WIDTH)
        start = [*start, TableColumn("subject", [display.fit(each, size) for each in subjects])]
    head, cells, numeric = zip(*start, *rest, strict=True)
    right = [at for at, is_numeric in enumerate(numeric) if is_numeric]
    first, *lines = tables.table(head, list(zip(*cells, strict=True)), right)
    yield first
    previous = None
    for row, subject, line, note in zip(rows, subjects, lines, notes, strict=False):
        yield styled(line, "dim") if row.unmeasured else line
        if not subject_fits:
            yield styled(display.fit(f"  {subject}", width), "dim")
        if note:
            yield note
        if reason(row):
            yield error_line(row, previous)
        previous = row.error
    if rest and (count := sum(row.unmeasured for row in rows)):
        yield styled(f"{_UNMEASURED} {plural(count, 'unmeasured commit')}", "dim")


def error_line(row: Row, previous: str | None) -> str:
    why = re.sub(r"^query '.*?' ", "", printable(reason(row) or "unmeasured"))
    text = "└ the same error" if row.error == previous and not row.unmeasured else f"└ {why}"
    lines = textwrap.wrap(text, tables.screen_width() - 4, max_lines=2, placeholder=" …")
    return styled("  " + "\n    ".join(lines), "dim" if row.unmeasured else "red")


def format_difference(change: Difference) -> str:
    old, new = display.brief(change.old), display.brief(change.new)
    if change.change != "changed":
        return new if change.change == "added" else f"{old} → gone"
    return f"{old} → {new}" + (f" ({display.signed(change.delta)})" if change.delta else "")


def trend_lines(trends: Iterable[Trend]) -> Iterator[str]:
    """Yield an empty line, then a sparkline for each trend that has numbers."""
    found = []
    for trend in trends:
        numbers = [value if values.is_number(value) else None for value in trend.series]
        if known := [value for value in numbers if value is not None]:
            found.append((trend, numbers, _summary(trend, known)))
    if not found:
        return
    yield ""
    room = tables.screen_width() - max(len(summary) for *_, summary in found) - 4
    names = [_name(trend, room * 2 // 3) for trend, *_ in found]
    name_size = max(map(display.width, names))
    lines = [sparkline(numbers, max(min(room - name_size, 60), 2)) for _, numbers, _ in found]
    size = name_size + max(map(len, lines))
    for name, line, (*_, summary) in zip(names, lines, found, strict=True):
        padding = " " * (size - display.width(name) - len(line))  # histories end in one column
        yield f"{name}{padding}  {styled(line, 'cyan')}  {summary}"


def _name(trend: Trend, size: int) -> str:
    if trend.repository is None:
        return tables.fit_path(trend.name, size)
    if trend.name == ".":
        return display.fit_end(printable(trend.repository), size)
    start = display.fit_end(printable(trend.repository), size // 2) + ": "
    return start + tables.fit_path(trend.name, size - display.width(start))


def _summary(trend: Trend, known: list[values.Number]) -> str:
    delta, low, high = values.delta(known[0], known[-1]), min(known), max(known)
    change = Difference(trend.name, "changed" if delta else "added", known[0], known[-1], delta)
    measured = [value for value, row in zip(trend.series, trend.rows, strict=True) if not row.error]
    summary = ("new: " if measured[0] is ABSENT else "") + format_difference(change)
    if measured[-1] is ABSENT:
        return f"{summary} → gone"
    if not delta and low != high:
        return f"{summary} (between {display.brief(low)} and {display.brief(high)})"
    return summary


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

"""Format a grouped history for the terminal: a column for each group, or the groups that moved."""

from collections.abc import Iterator
from typing import Any

from graft.cli.output import tables, timeline
from graft.cli.output.breakdown import Breakdown, Column
from graft.cli.output.terminal import styled
from graft.history.rows import reason
from graft.system import values
from graft.system.text import plural, printable

_MOST_COLUMNS, _MOST_TRENDS = 12, 20
_MOVES_INDENT = "    "


def lines(history: Breakdown) -> Iterator[str]:
    if not history.paths:
        yield from timeline.lines(history.rows)
        return
    # Coverage has three numbers for each group, and people look for the first.
    is_coverage = history.paths[:3] == [".percent", ".covered", ".total"]
    paths = history.paths[:1] if is_coverage else history.paths
    groups = history.largest_first()
    shown = groups[: max(_MOST_TRENDS // len(paths), 3)]
    columns = [Column(group, path) for group in (None, *shown) for path in paths]
    names, flats = list(map(history.name, columns)), list(history.flats(columns))
    if shown == groups and _fits(history, names, flats):
        yield from _table(history, names, len(paths), flats, None)
    else:
        yield from _table(history, names[: len(paths)], len(paths), flats, _moves(history, paths))
    yield from timeline.trends(names, flats)
    if hidden := len(groups) - len(shown):
        yield styled(f"and {plural(hidden, 'smaller group')}; see --format csv", "dim")


def _fits(history: Breakdown, names: list[str], flats: list[timeline.Flat]) -> bool:
    if len(names) > _MOST_COLUMNS:
        return False
    head, columns = _columns(history, names, len(names) // (len(history.groups) + 1), flats)
    sizes = tables.widths([head, *zip(*columns, strict=True)])
    return sum(sizes) + 2 * (len(sizes) - 1) <= tables.screen_width()


def _columns(
    history: Breakdown, names: list[str], totals: int, flats: list[timeline.Flat]
) -> tuple[list[str], list[list[str]]]:
    """Return the headings and the cells. Only the first `totals` names get their deltas."""
    rows = history.rows
    head = ["date", "tag" if rows[0].tags else "commit"]
    columns = [[row.date[:10] for row in rows], list(map(timeline.label, rows))]
    unmeasured = [index for index, row in enumerate(rows) if row.unmeasured]
    for at, name in enumerate(names):
        found = list(timeline.columns_of(name, [flat.get(name, ...) for flat in flats]))
        for index in unmeasured:
            found[0][1][index] = timeline.UNMEASURED
        for heading, cells, _ in found if at < totals else found[:1]:
            head.append(heading)
            columns.append(cells)
    return head, columns


def _table(
    history: Breakdown,
    names: list[str],
    totals: int,
    flats: list[timeline.Flat],
    moves: Iterator[str] | None,
) -> Iterator[str]:
    rows, width = history.rows, tables.screen_width()
    head, columns = _columns(history, names, totals, flats)
    subjects = [printable(row.subject) for row in rows]
    room = width - sum(tables.widths([head, *zip(*columns, strict=True)])) - 2 * len(head)
    if subject_fits := room >= timeline.SUBJECT_MIN_WIDTH:
        size = min(room, timeline.SUBJECT_MAX_WIDTH)
        head.insert(2, "subject")
        columns.insert(2, [tables.fit(each, size) for each in subjects])
    numbers = range(2 + subject_fits, len(head))
    first, *rest = tables.table(head, list(zip(*columns, strict=True)), numbers)
    yield first
    previous = None
    for row, subject, line in zip(rows, subjects, rest, strict=True):
        yield styled(line, "dim") if row.unmeasured else line
        if not subject_fits:
            yield styled(tables.fit(f"  {subject}", width), "dim")
        if moves and (moved := next(moves)):
            yield moved
        if reason(row):
            yield timeline.error_line(row, previous)
        previous = row.error
    if count := sum(row.unmeasured for row in rows):
        yield styled(f"{timeline.UNMEASURED} {plural(count, 'unmeasured commit')}", "dim")


def _moves(history: Breakdown, paths: list[str]) -> Iterator[str]:
    """Yield for each row a line with the groups that moved most, or "" if none did."""
    last: dict[Column, Any] = {}
    started, width = False, tables.screen_width() - len(_MOVES_INDENT)
    for changes in history.changes:
        moved = [
            (column, value, values.delta(last.get(column, 0), value))
            for column, value in (changes or {}).items()
            if started and column.group is not None and column.path in paths
        ]
        moved.sort(key=lambda each: -abs(each[2] or 0))
        items = (
            (history.name(column), tables.signed(delta) or f"→ {tables.brief(value)}")
            for column, value, delta in moved
        )
        yield _MOVES_INDENT + _as_many_as_fit(items, len(moved), width) if moved else ""
        last |= changes or {}
        started |= changes is not None


def _as_many_as_fit(items: Iterator[tuple[str, str]], count: int, width: int) -> str:
    line = ending = ""
    for at, (name, move) in enumerate(items, 1):
        rest = f" and {count - at:,} more" if at < count else ""
        if line:
            longer = f"{line}, {tables.heading(name)} {move}"
            if tables.width(longer + rest) > width:
                break
        else:
            longer = f"{tables.fit_path(name, max(width - len(move + rest) - 1, 8))} {move}"
        line, ending = longer, rest
    return tables.fit(line + ending, width)

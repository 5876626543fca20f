"""Format an ungrouped history for the terminal: a column for each value, or those that moved."""

import re
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from graft.cli.output import moves, tables, timeline
from graft.cli.output.terminal import styled
from graft.cli.output.timeline import TableColumn, Timeline, Trend
from graft.history import differences
from graft.history.columns import ABSENT, Columns, series_of
from graft.history.differences import Difference
from graft.history.rows import Row
from graft.system import display, jsonio, values
from graft.system.text import plural, printable

_MOST_COLUMNS = 38
_MOST_CHANGES, _MOST_CHANGES_OF_A_COMMIT = 90, 6
_MOST_ALIGNED = 1000
_ARRAY_ITEM = re.compile(r"\[\d+\]")


class _Changes(NamedTuple):
    largest: list[Difference]
    others: int


def timeline_of(found: Iterable[Row], repository: str | None, most_trends: int) -> Timeline:
    with_arrays: list[bytes | None] = []
    history = Columns(_keeping_arrays(found, with_arrays), grouped=False)
    if not (rows := history.rows):
        return Timeline([], [])
    start, size = timeline.commit_columns(rows, repository), len(history.columns)
    indexes = list(range(size)) if size <= _MOST_COLUMNS else _moved_most(history, most_trends)
    series = zip(indexes, series_of(history.replay(), indexes), strict=True)
    trends = [Trend(history.columns[at].path, each, rows, repository) for at, each in series]
    if size <= _MOST_COLUMNS:
        columns = [column for trend in trends for column in timeline.value_columns(trend)]
        if len(columns) <= _MOST_COLUMNS and timeline.spare_width([*start, *columns]) >= 0:
            return Timeline(timeline.table(rows, start, columns), trends)
        if size > most_trends:
            trends = [trends[at] for at in _moved_most(history, most_trends)]
    changes = list(_largest_changes(history, with_arrays))
    shown = {trend.name for trend in trends}
    latest = zip(history.columns, history.latest, strict=True)
    hidden = sum(values.is_number(value) and column.path not in shown for column, value in latest)
    left_out = plural(hidden, "more number") if hidden and trends else ""
    listed = [each for each in changes if each.largest]
    is_cut = bool(hidden) or any(each.others for each in listed[1:] or listed)
    return Timeline(_listed(rows, start, changes), trends, left_out, is_cut)


def _keeping_arrays(rows: Iterable[Row], kept: list[bytes | None]) -> Iterator[Row]:
    """Yield the rows, and keep the data of those with arrays, which columns cannot align."""
    last = packed = None
    for row in rows:
        if row.json != last:
            last = row.json
            packed = zlib.compress(last, 1) if last and b"[" in last else None
        kept.append(packed)
        yield row


def _moved_most(history: Columns, count: int) -> list[int]:
    """Return the columns of numbers that moved most, but none that never changed."""
    moved = moves.overall(history.replay, history.latest)
    first, _ = next(filter(None, history.replay()))
    numeric = (
        at
        for at, ends in enumerate(zip(first, history.latest, strict=True))
        if moved[at][1] and any(map(values.is_number, ends))
    )
    return sorted(numeric, key=moved.__getitem__, reverse=True)[:count]


def _largest_changes(history: Columns, with_arrays: list[bytes | None]) -> Iterator[_Changes]:
    """Yield each row's largest changes: the more rows have some, the fewer of each."""
    paths = [column.path for column in history.columns]
    most = min(max(_MOST_CHANGES // history.rows_with_changes, 1), _MOST_CHANGES_OF_A_COMMIT)
    in_arrays = {at for at, path in enumerate(paths) if _ARRAY_ITEM.search(path)}
    last, last_packed = [ABSENT] * len(paths), None
    for step, packed in zip(history.replay(), with_arrays, strict=True):
        if step is None or not step[1]:
            yield _Changes([], 0)
            continue
        current, changed = step
        if last_packed and packed and _is_worth_aligning(in_arrays, last, current, changed):
            sides = (jsonio.loads(zlib.decompress(each)) for each in (last_packed, packed))
            changes = differences.by_content(*sides)
            changes.sort(key=lambda change: -abs(change.delta or 0))
            yield _Changes(changes[:most], len(changes[most:]))
        else:
            largest = moves.largest(last, current, changed, most)
            changes = [_difference(paths[at], last[at], current[at]) for at in largest]
            yield _Changes(changes, len(changed) - len(changes))
        last, last_packed = current[:], packed


def _is_worth_aligning(
    in_arrays: set[int], old: list[Any], new: list[Any], changed: list[int]
) -> bool:
    """Aligning is slow, so large arrays that have kept their length are compared by position."""
    if len(in_arrays) <= _MOST_ALIGNED:
        return not in_arrays.isdisjoint(changed)
    return any(at in in_arrays for at in changed if old[at] is ABSENT or new[at] is ABSENT)


def _difference(path: str, old: Any, new: Any) -> Difference:
    if old is ABSENT:
        return Difference(path, "added", None, new)
    if new is ABSENT:
        return Difference(path, "removed", old, None)
    return Difference(path, "changed", old, new, values.delta(old, new))


def _listed(rows: list[Row], start: list[TableColumn], changes: list[_Changes]) -> Iterator[str]:
    """Yield a line for each commit, and below it one for each of its largest changes."""
    width, previous = tables.screen_width(), None
    commits = map("  ".join, zip(*(column.cells for column in start), strict=True))
    for row, commit, (largest, others) in zip(rows, commits, changes, strict=True):
        yield display.fit(f"{commit}  {printable(row.subject)}", width)
        if row.error:
            yield timeline.error_line(row, previous)
        previous = row.error
        for change in largest:
            rest = f"  and {others:,} more" if others and change is largest[-1] else ""
            room = width - len(rest) - 6
            text = display.fit(timeline.format_difference(change), min(width // 2, room - 8))
            path = tables.fit_path(change.path, room - display.width(text))
            yield f"    {path}  {text}{styled(rest, 'dim')}"

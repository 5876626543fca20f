"""Format a grouped history for the terminal: a column for each group, or the groups that moved."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

from graft.cli.output import moves, tables, timeline
from graft.cli.output.group_columns import GroupColumns
from graft.cli.output.timeline import Timeline, Trend
from graft.history.columns import series_of
from graft.history.rows import Row
from graft.system import display, values
from graft.system.text import plural

_MOST_COLUMNS = 12
_MOVES_INDENT = "    "


def timeline_of(found: Iterable[Row], repository: str | None, most_trends: int) -> Timeline:
    history = GroupColumns(found)
    if not (rows := history.rows):
        return Timeline([], [])
    start = timeline.commit_columns(rows, repository)
    if not history.paths:
        return Timeline(timeline.table(rows, start, []), [])
    # Coverage has three numbers for each group, and people look for the first.
    is_coverage = history.paths[:3] == [".percent", ".covered", ".total"]
    size = 1 if is_coverage else len(history.paths)
    firsts = range(0, len(history.columns), len(history.paths))
    total, *groups = (range(first, first + size) for first in firsts)
    groups.sort(key=lambda group: _size(history, group), reverse=True)
    shown = groups
    if len(groups) > (most := max(most_trends // size, 3)):
        moved = moves.overall(history.replay, history.latest)
        shown = sorted(groups, key=lambda group: max(moved[at] for at in group), reverse=True)
        del shown[most:]
    indexes = [at for group in (total, *shown) for at in group]
    series = zip(indexes, series_of(history.replay(), indexes), strict=True)
    trends = [Trend(history.names[at], each, rows, repository) for at, each in series]
    totals = [column for trend in trends[:size] for column in timeline.value_columns(trend)]
    if len(shown) == len(groups) and len(trends) <= _MOST_COLUMNS:
        others = [next(timeline.value_columns(trend)) for trend in trends[size:]]
        if timeline.spare_width([*start, *totals, *others]) >= 0:
            return Timeline(timeline.table(rows, start, totals + others), trends)
    notes = _moves(history, {at for group in groups for at in group})
    hidden = len(groups) - len(shown)
    left_out = f"{plural(hidden, 'more group')}" if hidden else ""
    return Timeline(timeline.table(rows, start, totals, notes), trends, left_out, bool(hidden))


def _size(history: GroupColumns, group: range) -> Decimal:
    """Return a group's latest size: for coverage, its lines."""
    latest = history.latest[group.start : group.start + len(history.paths)]
    if ".total" in history.paths:
        latest = [latest[history.paths.index(".total")]]
    return sum(
        (values.to_decimal(abs(each)) for each in latest if values.is_number(each)), Decimal()
    )


def _moves(history: GroupColumns, indexes: set[int]) -> Iterator[str]:
    """Yield for each row a line with the columns that moved most, or "" if none did."""
    last: list[Any] = []
    width = tables.screen_width() - len(_MOVES_INDENT)
    for step in history.replay():
        if step is None:
            yield ""
            continue
        current, changed = step
        moved = [at for at in changed if at in indexes] if last else []
        items = (
            (history.names[at], _move(last[at], current[at]))
            for at in moves.largest(last, current, moved, width // 6)
        )
        yield _MOVES_INDENT + _as_many_as_fit(items, len(moved), width) if moved else ""
        last = current[:] if changed else last


def _move(old: Any, new: Any) -> str:
    return display.signed(values.delta(old, new)) or f"→ {display.brief(new)}"


def _as_many_as_fit(items: Iterator[tuple[str, str]], count: int, width: int) -> str:
    line = ending = ""
    for at, (name, move) in enumerate(items, 1):
        rest = f" and {count - at:,} more" if at < count else ""
        if line:
            longer = f"{line}, {tables.heading(name)} {move}"
            if display.width(longer + rest) > width:
                break
        else:
            longer = f"{tables.fit_path(name, max(width - len(move + rest) - 1, 8))} {move}"
        line, ending = longer, rest
    return display.fit(line + ending, width)

"""Find the commits at which a chart's numbers moved most."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise, zip_longest
from typing import NamedTuple

from graft.git import commits
from graft.git.repository import Repository
from graft.history.rows import Row
from graft.history.series import SeriesTable
from graft.report.charts.chart import Chart
from graft.report.charts.view import Trace, View, plottable, trace_of
from graft.system.values import Number

_SHOWN = 5
_TRIED = 50  # how many moves are looked at, to find some that are along one line of history


class LargeChange(NamedTuple):
    view: View
    trace: Trace
    old: Row
    new: Row
    before: Number | None  # None if the result did not have the number
    after: Number | None
    is_one_commit: bool  # else commits between the two were not selected, or have no result


def changes(repository: Repository, chart: Chart, all_parents: bool) -> list[LargeChange]:
    """Return the largest changes. Views take turns, since their numbers cannot be compared."""
    pairs = _with_parents(repository, chart.table.rows) if all_parents else None
    each = (_of_view(repository, chart, view, pairs) for view in chart.views)
    return list(islice(filter(None, chain.from_iterable(zip_longest(*each))), _SHOWN))


def _of_view(
    repository: Repository, chart: Chart, view: View, pairs: list[tuple[int, int]] | None
) -> Iterator[LargeChange]:
    rows, moves = chart.table.rows, []
    for trace in movers(chart.table, view, _SHOWN):
        levels = chart.levels(trace)
        moves += [
            (abs(after - before), new, old, trace)
            for old, new in (_neighbours(levels) if pairs is None else pairs)
            if (before := levels[old]) != (after := levels[new])
            and before is not None
            and after is not None
        ]
    moves.sort(key=lambda move: move[:2], reverse=True)
    for _, new, old, trace in moves[:_TRIED]:
        start, end = rows[old].commit, rows[new].commit
        is_one = commits.describe(repository, end).parent == start
        # Neighbouring tags may be on different branches.
        if is_one or commits.merge_base(repository, start, end) == start:
            before, after = trace.points[old], trace.points[new]
            yield LargeChange(view, trace, rows[old], rows[new], before, after, is_one)


def movers(table: SeriesTable, view: View, count: int) -> list[Trace]:
    """Return a view's headline if it moves, or else the members that made the largest moves."""
    if view.headline and len(set(view.headline.points) - {None}) > 1:
        return [view.headline]
    labels = {at: label for label, at in view.members.items()}
    members = sorted(labels)
    jumps = []  # the largest of each commit: how far, and which series
    for old, new in pairwise(table.distinct) if members else ():
        moved = (at for at in members if old[at] is not new[at])
        sizes = {at: abs((plottable(new[at]) or 0) - (plottable(old[at]) or 0)) for at in moved}
        if any(sizes.values()):
            at = max(sizes, key=sizes.__getitem__)
            jumps.append((sizes[at], at))
    largest = dict.fromkeys(at for _, at in heapq.nlargest(count, jumps))
    return [trace_of(table, labels[at], "part", at) for at in largest]


def _neighbours(points: Sequence[Number | None]) -> Iterator[tuple[int, int]]:
    return pairwise(at for at, point in enumerate(points) if point is not None)


def _with_parents(repository: Repository, rows: Sequence[Row]) -> list[tuple[int, int]]:
    """Pair each row with that of its parent. A merge would only repeat what its branch did."""
    position = {row.commit: at for at, row in enumerate(rows)}
    parents = (commits.parents(repository, row.commit) for row in rows)
    return [
        (position[each[0]], at)
        for at, each in enumerate(parents)
        if len(each) == 1 and each[0] in position
    ]

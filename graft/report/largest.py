"""Find the commits at which a chart's numbers moved most."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise, zip_longest
from typing import NamedTuple

from graft.git import commits
from graft.git.repository import Repository
from graft.history.rows import Row
from graft.report.chart import Chart, Series, View
from graft.system.values import Number

_SHOWN = 5
_TRIED = 50  # how many moves are looked at, to find some that are along one line of history


class Change(NamedTuple):
    view: View
    series: Series
    old: Row
    new: Row
    before: Number | None  # None if the result did not have the number
    after: Number | None
    is_one_commit: bool  # else commits between the two were not selected, or have no result


def changes(repository: Repository, chart: Chart, all_parents: bool) -> list[Change]:
    """Return the largest changes. Views take turns, since their numbers cannot be compared."""
    pairs = _with_parents(repository, chart.history.rows) if all_parents else None
    each = (_of_view(repository, chart, view, pairs) for view in chart.views)
    return list(islice(filter(None, chain.from_iterable(zip_longest(*each))), _SHOWN))


def _of_view(
    repository: Repository, chart: Chart, view: View, pairs: list[tuple[int, int]] | None
) -> Iterator[Change]:
    rows, moves = chart.history.rows, []
    for series in chart.movers(view, _SHOWN):
        levels = chart.levels(series)
        moves += [
            (abs(after - before), new, old, series)
            for old, new in (_neighbours(levels) if pairs is None else pairs)
            if (before := levels[old]) != (after := levels[new])
            and before is not None
            and after is not None
        ]
    moves.sort(key=lambda move: move[:2], reverse=True)
    for _, new, old, series in moves[:_TRIED]:
        start, end = rows[old].commit, rows[new].commit
        is_one = commits.describe(repository, end).parent == start
        # Neighbouring tags may be on different branches.
        if is_one or commits.merge_base(repository, start, end) == start:
            before, after = series.points[old], series.points[new]
            yield Change(view, series, rows[old], rows[new], before, after, is_one)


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

"""Find the commits at which a chart's numbers moved most."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from graft.cli.dashboard.chart import Chart, Series
from graft.git import commits
from graft.git.repository import Repository
from graft.history.rows import Row
from graft.system.values import Number

_SHOWN = 5


class Change(NamedTuple):
    series: Series
    old: Row
    new: Row
    before: Number
    after: Number
    is_one_commit: bool  # else commits between the two were not selected, or have no result


def changes(repository: Repository, chart: Chart, all_parents: bool) -> list[Change]:
    """Return the largest changes of the first view's headline or, if it has none, of its series."""
    if not chart.views:
        return []
    view, rows = chart.views[0], chart.history.rows
    candidates = [view.headline] if view.headline else chart.jumpiest(_SHOWN)
    pairs = _with_parents(repository, rows) if all_parents else None
    moves = (
        (abs(after - before), new, old, series, before, after)
        for series in candidates
        for old, new in (_neighbours(series.points) if pairs is None else pairs)
        if (before := series.points[old]) != (after := series.points[new])
        and before is not None
        and after is not None
    )
    found = []
    for _, new, old, series, before, after in heapq.nlargest(_SHOWN, moves, lambda it: it[:2]):
        is_one = commits.describe(repository, rows[new].commit).parent == rows[old].commit
        found.append(Change(series, rows[old], rows[new], before, after, is_one))
    return found


def _neighbours(points: Sequence[Number | None]) -> Iterator[tuple[int, int]]:
    known = [at for at, point in enumerate(points) if point is not None]
    return pairwise(known)


def _with_parents(repository: Repository, rows: Sequence[Row]) -> list[tuple[int, int]]:
    """Pair each row with that of its first parent. Its neighbour may be of another branch."""
    position: dict[str | None, int] = {row.commit: at for at, row in enumerate(rows)}
    parents = (commits.describe(repository, row.commit).parent for row in rows)
    return [(position[parent], at) for at, parent in enumerate(parents) if parent in position]

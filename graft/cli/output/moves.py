"""Rank the columns of a history by how far they moved."""

import heapq
from collections.abc import Callable, Iterator
from typing import Any

from graft.history.columns import Step
from graft.system import values


def largest(old: list[Any], new: list[Any], changed: list[int], count: int) -> list[int]:
    """Return those of the `changed` indexes that moved most, up to `count` of them."""
    sizes = []
    for at in changed:
        try:
            sizes.append(abs(new[at] - old[at]))
        except (TypeError, OverflowError):
            sizes.append(_distance(old[at], new[at]))
    found, at, previous = [], -1, None
    for size in heapq.nlargest(count, sizes):
        at, previous = sizes.index(size, at + 1 if size == previous else 0), size
        found.append(changed[at])
    return found


def overall(
    replay: Callable[[], Iterator[Step]], latest: list[Any]
) -> list[tuple[values.Number, bool]]:
    """Return for each column how far it ended from its start, and whether it ever changed."""
    steps = filter(None, replay())
    distances = list(map(_distance, next(steps)[0], latest))
    still = {at for at, distance in enumerate(distances) if not distance}
    for _, changed in steps:
        if not still:
            break
        still.difference_update(changed)
    return [(distance, at not in still) for at, distance in enumerate(distances)]


def _distance(old: Any, new: Any) -> values.Number:
    """Return how far a value moved. What is absent or no number counts as 0."""
    old, new = old if values.is_number(old) else 0, new if values.is_number(new) else 0
    try:
        distance: values.Number = abs(new - old)
    except OverflowError:  # an integer beyond any float
        distance = abs(int(new) - int(old))
    return distance

"""Work out the points of series from the rows of a history, which may have millions of cells.

Here a row has NaN for all that is no number. `min` and `max` pass over that unless it comes first.
"""

import heapq
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import compress, count
from operator import itemgetter, sub
from typing import Any, NamedTuple

from graft.history.columns import Columns
from graft.system.values import Number

Numbers = list[Number]
Formula = Callable[[Numbers], Any]

_TYPES = frozenset((int, float))
_LARGEST = 10**300  # so that sums and differences still fit in a double


def plottable(value: Any) -> Number | None:
    return value if type(value) in _TYPES and -_LARGEST < value < _LARGEST else None


def as_numbers(items: Sequence[Any]) -> Numbers:
    nan, low, high = math.nan, -_LARGEST, _LARGEST
    return [it if type(it) in _TYPES and low < it < high else nan for it in items]


class Step(NamedTuple):
    old: Numbers  # of the last row that had data
    new: Numbers
    changed: list[int]


def rows(history: Columns) -> Iterator[Step | None]:
    """Yield the numbers of each row, or None for a gap."""
    new: Numbers = [math.nan] * len(history.columns)
    for step in history.replay():
        if step is None:
            yield None
            continue
        (current, changed), old = step, new
        if len(changed) > len(old) // 3:
            new = as_numbers(current)
        elif changed:
            new = old.copy()
            for at, number in zip(changed, as_numbers(_pick(changed)(current)), strict=True):
                new[at] = number
        yield Step(old, new, changed)


def _pick(columns: Sequence[int]) -> Callable[[list[Any]], Sequence[Any]]:
    return itemgetter(*columns) if len(columns) > 1 else lambda row: [row[at] for at in columns]


def total(columns: Collection[int]) -> Formula:
    pick = _pick(sorted(columns))

    def add_up(row: Numbers) -> Number:
        found = sum([number for number in pick(row) if number == number])
        return float(f"{found:.12g}") if isinstance(found, float) else found  # no 0.30000000004

    return add_up


def lowest(columns: Collection[int]) -> Formula:
    pick = _pick(sorted(columns))
    return lambda row: min((math.inf, *pick(row)))


def highest(columns: Collection[int]) -> Formula:
    pick = _pick(sorted(columns))
    return lambda row: max((-math.inf, *pick(row)))


class Jumps:
    """Notes at each row which of some columns moved most."""

    def __init__(self, columns: Collection[int]) -> None:
        self._watched, self._in_order = set(columns), sorted(columns)
        self._pick_all = _pick(self._in_order)
        self._found: list[tuple[Number, int]] = []  # how far, and which column

    def note(self, old: Numbers, new: Numbers, changed: list[int]) -> None:
        columns, pick = self._in_order, self._pick_all
        if len(changed) < len(columns) // 3:
            pick = _pick(columns := [at for at in changed if at in self._watched])
        jumps = [0, *map(abs, map(sub, pick(new), pick(old)))]
        for at in compress(count(), map(math.isnan, jumps)):  # what came or went counts from 0
            ends = old[columns[at - 1]], new[columns[at - 1]]
            jumps[at] = sum(abs(end) for end in ends if end == end)
        if jump := max(jumps):
            self._found.append((jump, columns[jumps.index(jump) - 1]))

    def largest(self, most: int) -> list[int]:
        """Return the columns of the largest jumps, each once."""
        return [*dict.fromkeys(column for _, column in heapq.nlargest(most, self._found))]

"""Look over a history: which of its columns hold numbers, and how large those are."""

import sys
from collections.abc import Sequence
from typing import Any

from graft.cli.output.columns import Columns
from graft.system import values
from graft.system.values import Number

_SAMPLES = 32


def plottable(value: Any) -> Number | None:
    return value if values.is_number(value) and abs(value) <= sys.float_info.max else None


class Survey:
    """`samples` are all the values at evenly spaced rows, from the first with data to the last.

    `numeric` are the columns that hold a number at any row, sampled or not. `zero` are those of
    them whose every number is 0.
    """

    def __init__(self, history: Columns) -> None:
        measured = [at for at, row in enumerate(history.rows) if row.error is None]
        steps = range(_SAMPLES) if measured else ()
        sampled = {measured[step * (len(measured) - 1) // (_SAMPLES - 1)] for step in steps}
        self.samples: list[list[Any]] = []
        numeric: set[int] = set()
        pending = set(range(len(history.columns)))  # have held no number but 0 so far
        for at, row in enumerate(history.replay()):
            if row is None:
                continue
            current, changed = row
            for index in pending.intersection(changed) if pending else ():
                if values.is_number(current[index]):
                    numeric.add(index)
                    if current[index]:
                        pending.remove(index)
            if at in sampled:
                self.samples.append(current.copy())
        self.numeric, self.zero = sorted(numeric), numeric & pending

    def numbers(self, column: int) -> list[Number | None]:
        return [plottable(sample[column]) for sample in self.samples]

    def size(self, column: int) -> float:
        """Weigh the latest value and the average alike, so that what was once large counts too."""
        sizes = [abs(float(number or 0)) for number in self.numbers(column)]
        return sizes[-1] + sum(sizes) / len(sizes)

    def adds_up(self, parts: Sequence[int], total: int) -> bool:
        """Return whether the parts, none of them negative, make the total at every sample."""
        for sample in self.samples:
            numbers = [number for part in parts if (number := plottable(sample[part]))]
            whole, added = plottable(sample[total]) or 0, sum(map(float, numbers))
            if min(numbers, default=0) < 0 or abs(added - whole) > abs(whole) * 1e-9:
                return False
        return True

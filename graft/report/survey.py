"""Look over a history: which of its columns hold numbers, and how large those are."""

import functools
import math
from collections.abc import Sequence
from typing import Any

from graft.history.columns import Columns, evenly
from graft.report.formulas import as_numbers, plottable
from graft.system import values
from graft.system.values import Number

_SAMPLES = 32


class Survey:
    """`samples` are all the values at evenly spaced rows, from the first with data to the last.

    `numeric` are the columns that hold a number at any row, sampled or not. `zero` are those of
    them whose every number is 0.
    """

    def __init__(self, history: Columns) -> None:
        measured = [at for at, row in enumerate(history.rows) if row.error is None]
        sampled = set(evenly(measured, _SAMPLES))
        self.samples: list[list[Any]] = []
        numeric: set[int] = set()
        pending = set(range(len(history.columns)))  # have held no number but 0 so far
        for at, row in enumerate(history.replay()):
            if row is None:
                continue
            current, changed = row
            for index in [*pending] if len(pending) < len(changed) else pending & set(changed):
                if values.is_number(current[index]):
                    numeric.add(index)
                    if current[index]:
                        pending.remove(index)
            if at in sampled:
                self.samples.append(current.copy())
        self.numeric, self.zero = sorted(numeric), numeric & pending

    def numbers(self, column: int) -> list[Number | None]:
        return [plottable(sample[column]) for sample in self.samples]

    @functools.cached_property
    def _known(self) -> list[list[Number]]:
        """The samples, with 0 for all that is no number."""
        return [[it if it == it else 0 for it in as_numbers(sample)] for sample in self.samples]

    @functools.cached_property
    def sizes(self) -> list[float]:
        """By column: its latest value plus its average, so that what was once large counts too."""
        columns = zip(*self._known, strict=True)
        return [abs(each[-1]) + sum(map(abs, each)) / len(each) for each in columns]

    def adds_up(self, parts: Sequence[int], total: int) -> bool:
        """Return whether the parts, none of them negative, make the total at every sample."""
        for sample in self._known:
            numbers = [sample[part] for part in parts]
            if min(numbers, default=0) < 0 or not math.isclose(sum(numbers), sample[total]):
                return False
        return True

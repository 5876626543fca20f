"""Pick a few items that stand for many."""

from collections.abc import Sequence
from typing import TypeVar

_Item = TypeVar("_Item")


def evenly(items: Sequence[_Item], count: int) -> list[_Item]:
    """Return up to `count` evenly spaced items, with both ends. A count of 1 gives the last.

    The rounding decides which commits `--sample` picks, and so which cached results it finds.
    """
    if count >= len(items) or count == 1:
        return list(items[-count:])
    return [items[round(step * (len(items) - 1) / (count - 1))] for step in range(count)]

"""Hold a history as columns of values. Only changes are kept, as most cells repeat."""

import marshal
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, count, filterfalse, repeat
from operator import ne, not_
from typing import Any, NamedTuple, TypeVar

from graft.history.leaves import Walker
from graft.history.rows import Row
from graft.system import values

ABSENT: Any = ...  # stands in a column at a row whose data has no such value
Step = tuple[list[Any], list[int]] | None  # a row's values and the indexes that changed

_Item = TypeVar("_Item")
_SET = re.compile(b"\x01")


class Column(NamedTuple):
    group: str | None  # None for the total, and for data without groups
    path: str  # the jq path within the group's data


class Columns:
    """A history with a column for each scalar, empty list and empty object of its data.

    `rows` have lost their data. `columns` are in the order of their first appearance. `latest`
    has each column's value at the last row that had data.

    In a grouped history, a group with no files is a bare 0 even where the others are objects.
    """

    def __init__(self, rows: Iterable[Row], grouped: bool) -> None:
        self.rows: list[Row] = []
        self.columns: list[Column] = []
        self.latest: list[Any] = []
        self.grouped = grouped
        self._changes: list[bytes | None] = []  # packed, since every cell may change
        self._walker = Walker()
        self._nodes: dict[int, None] = {}  # each column's node
        self._leaves: list[int] = []  # the nodes of the last row with data
        self._positions: list[int] = []  # for each column its position among those, or -1
        last = None
        for row in rows:
            if row.json is None:
                self._changes.append(None)
            else:
                self._changes.append(b"" if row.json == last else self._advance_to(row.data))
                last = row.json
            self.rows.append(row._replace(json=None))

    @property
    def rows_with_changes(self) -> int:
        return sum(map(bool, self._changes))

    def replay(self) -> Iterator[Step]:
        """Yield for each row its values and the indexes that changed, or None for a gap.

        The values are by column, in one list that is updated in place. A change is from the last
        row that had data, and may be from or to `ABSENT`. The indexes are in rising order.
        """
        current, indexes = [ABSENT] * len(self.columns), list(range(len(self.columns)))
        for packed in self._changes:
            if not packed:
                yield None if packed is None else (current, [])
                continue
            changed, new = marshal.loads(packed)
            if isinstance(changed, bytes):
                current[: len(new)] = new
                changed = list(compress(indexes, changed))
            else:
                for index, value in zip(changed, new, strict=True):
                    current[index] = value
            yield current, changed

    def _advance_to(self, data: Any) -> bytes:
        """Bring `latest` up to `data`, and return the changes packed.

        Few changes are their indexes and values. Many are a mask and the whole row.
        """
        if self.grouped:
            data = {None: data["total"], **data["by"]}
        leaves, found = self._walker.leaves(data)
        if leaves != self._leaves:
            self._add_columns(list(filterfalse(self._nodes.__contains__, leaves)))
            position = dict(zip(leaves, count()))
            self._positions = list(map(position.get, self._nodes, repeat(-1)))
            self._leaves = leaves
        found.append(ABSENT)
        old, new = self.latest, [found[at] for at in self._positions]
        self.latest = new
        mask = bytearray(map(ne, old, new))
        if not self._walker.types.isdisjoint((float, bool)):
            mask = _spelled_differently(old, new, mask)
        if mask.count(1) > len(new) // 2:
            return _pack((bytes(mask), new))
        changed = [match.start() for match in _SET.finditer(mask)]
        return _pack((changed, [new[index] for index in changed]))

    def _add_columns(self, leaves: list[int]) -> None:
        for leaf, keys in self._walker.in_document_order(leaves):
            group = keys.pop(0) if self.grouped else None
            self._nodes[leaf] = None
            self.columns.append(Column(group, values.path_of(keys)))
            self.latest.append(ABSENT)


def _pack(value: Any) -> bytes:
    return marshal.dumps(value, 2)  # later versions are slower, and depend on object identity


def _spelled_differently(old: list[Any], new: list[Any], unequal: bytearray) -> bytearray:
    """Return for each pair whether JSON tells the two apart. To Python, 1 == 1.0 == True."""
    equal = bytearray(map(not_, unequal))
    if _pack(list(compress(old, equal))) == _pack(list(compress(new, equal))):
        return unequal
    return bytearray(map(ne, map(repr, old), map(repr, new)))


def series_of(steps: Iterable[Step], indexes: Sequence[int]) -> list[list[Any]]:
    """Return the values of some columns at every row. They are `ABSENT` at a gap too."""
    gap = [ABSENT] * len(indexes)
    rows = ([step[0][index] for index in indexes] if step else gap for step in steps)
    return list(map(list, zip(*rows, strict=True)))


def or_zero(value: Any) -> Any:
    return 0 if value is ABSENT else value


def evenly(items: Sequence[_Item], count: int) -> Sequence[_Item]:
    """Return at most `count` evenly spaced items, the first and the last among them."""
    if len(items) <= count:
        return items
    return [items[step * (len(items) - 1) // (count - 1)] for step in range(count)]

"""Hold a history as columns of values. Only changes are kept, as most cells repeat.

A history may have millions of cells, so the work for each cell is left to `map` and `compress`.
"""

import marshal
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, compress, count, islice, repeat
from operator import eq, not_
from typing import Any, NamedTuple

from graft.history.rows import Row
from graft.system import jsonio, values

ABSENT: Any = ...  # stands in a column at a row whose data has no such value

_CONTAINERS = frozenset((dict, list))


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
        self._grouped = grouped
        self._changes: list[bytes | None] = []  # packed, since every cell may change
        self._walker = _Walker()
        self._index_of: dict[int, int] = {}  # a leaf's node -> its column
        self._leaves: list[int] = []  # those of the last row with data
        self._indexes: list[int] = []  # their columns
        last = None
        for row in rows:
            if row.json is None:
                self._changes.append(None)
            else:
                changes = ([], []) if row.json == last else self._advance_to(row.data)
                self._changes.append(marshal.dumps(changes, 2))  # later versions are slower
                last = row.json
            self.rows.append(row._replace(json=None))

    def replay(self) -> Iterator[tuple[list[Any], list[int]] | None]:
        """Yield for each row its values and the indexes that changed, or None for a gap.

        The values are by column, in one list that is updated in place. A change is from the last
        row that had data, and may be from or to `ABSENT`. The indexes are in no set order.
        """
        current = [ABSENT] * len(self.columns)
        for packed in self._changes:
            if packed is None:
                yield None
                continue
            changed, new = marshal.loads(packed)
            for index, value in zip(changed, new, strict=True):
                current[index] = value
            yield current, changed

    def _advance_to(self, data: Any) -> tuple[list[int], list[Any]]:
        """Bring `latest` up to `data`. Return the indexes that changed, and their new values."""
        if self._grouped:
            data = {None: data["total"], **data["by"]}
        leaves, new = self._walker.leaves(data)
        gone: list[int] = []
        if leaves != self._leaves:
            self._add_columns(leaves)
            indexes = list(map(self._index_of.__getitem__, leaves))
            gone = sorted(set(self._indexes).difference(indexes))
            self._leaves, self._indexes = leaves, indexes
        latest = self.latest
        differs = _differences([latest[index] for index in self._indexes], new)
        changed = [*compress(self._indexes, differs), *gone]
        new = [*compress(new, differs), *repeat(ABSENT, len(gone))]
        for index, value in zip(changed, new, strict=True):
            latest[index] = value
        return changed, new

    def _add_columns(self, leaves: list[int]) -> None:
        unknown = [leaf for leaf in leaves if leaf not in self._index_of]
        for leaf, keys in self._walker.in_document_order(unknown):
            group = keys.pop(0) if self._grouped else None
            self._index_of[leaf] = len(self.columns)
            self.columns.append(Column(group, values.path_of(keys)))
            self.latest.append(ABSENT)


def _differences(old: list[Any], new: list[Any]) -> list[bool]:
    """Return for each pair whether JSON spells it differently. To Python, 1 == 1.0 == True."""
    equal = list(map(eq, old, new))
    if jsonio.dumps(list(compress(old, equal))) == jsonio.dumps(list(compress(new, equal))):
        return list(map(not_, equal))
    return [repr(one) != repr(other) for one, other in zip(old, new, strict=True)]


class _Level(NamedTuple):
    """The members of all the arrays and objects at one depth of a document."""

    shape: tuple[list[int], list[int], list[Any]]  # the parents, their sizes, and all their keys
    nodes: list[int]


class _Walker:
    """Finds the leaves of similar documents, a whole depth at a time.

    A node is a number that stands for the same path in every document. The root is node 0.
    """

    def __init__(self) -> None:
        self._nodes: dict[tuple[int, Any], int] = defaultdict(count(1).__next__)
        self._steps: list[tuple[int, Any]] = [(0, None)]  # each node's parent and key
        self._levels: dict[int, _Level] = {}  # as last seen at each depth
        self._depth = 0  # of the last document

    def leaves(self, data: Any) -> tuple[list[int], list[Any]]:
        """Return the nodes and the values of a document's leaves, the shallowest first."""
        leaves: list[int] = []
        found: list[Any] = []
        nodes, items, self._depth = [0], [data], 0
        while (types := set(map(type, items))) & _CONTAINERS:
            if not (types <= _CONTAINERS and all(items)):
                is_leaf = [type(item) not in _CONTAINERS or not item for item in items]
                leaves += compress(nodes, is_leaf)
                found += compress(items, is_leaf)
                is_parent = list(map(not_, is_leaf))
                nodes, items = list(compress(nodes, is_parent)), list(compress(items, is_parent))
            if list in types:
                items = [dict(enumerate(item)) if type(item) is list else item for item in items]
            nodes = self._members(nodes, list(map(len, items)), list(chain.from_iterable(items)))
            items = list(chain.from_iterable(map(dict.values, items)))
            self._depth += 1
        return leaves + nodes, found + items

    def _members(self, parents: list[int], sizes: list[int], keys: list[Any]) -> list[int]:
        level, shape = self._levels.get(self._depth), (parents, sizes, keys)
        if level is None or level.shape != shape:
            steps = zip(chain.from_iterable(map(repeat, parents, sizes)), keys, strict=True)
            level = _Level(shape, list(map(self._nodes.__getitem__, steps)))
            self._levels[self._depth] = level
        return level.nodes

    def in_document_order(self, leaves: list[int]) -> list[tuple[int, list[Any]]]:
        """Sort some leaves of the last document, and return each with the keys that lead to it."""
        self._steps += islice(self._nodes, len(self._steps) - 1, None)
        routes = [self._route(leaf) for leaf in leaves]
        pairs = list(zip(leaves, routes, strict=True))
        if len(set(map(len, routes))) > 1:  # those of one depth are in order already
            nodes = chain.from_iterable(self._levels[depth].nodes for depth in range(self._depth))
            position = dict(zip(nodes, count()))
            pairs.sort(key=lambda pair: [position[node] for node in pair[1]])
        return [(leaf, [self._steps[node][1] for node in route]) for leaf, route in pairs]

    def _route(self, node: int) -> list[int]:
        """Return the nodes from below the root down to `node`."""
        route = []
        while node:
            route.append(node)
            node = self._steps[node][0]
        return route[::-1]

"""Find the leaves of a series of similar JSON documents: scalars, empty arrays and empty objects.

There may be millions of them, so the work for each is left to `map` and `compress`.
"""

from collections import defaultdict
from itertools import chain, compress, count, islice, repeat
from operator import not_
from typing import Any, NamedTuple

_CONTAINERS = frozenset((dict, list))


class _Level(NamedTuple):
    """The members of all the arrays and objects at one depth of a document."""

    shape: tuple[list[int], list[int], list[Any]]  # the parents, their sizes, and all their keys
    nodes: list[int]


class Walker:
    """Finds the leaves of similar documents, a whole depth at a time.

    A node is a number that stands for the same path in every document. The root is node 0.
    """

    def __init__(self) -> None:
        self._nodes: dict[tuple[int, Any], int] = defaultdict(count(1).__next__)
        self._steps: list[tuple[int, Any]] = [(0, None)]  # each node's parent and key
        self._levels: dict[int, _Level] = {}  # as last seen at each depth
        self._depth = 0  # of the last document
        self.types: set[type] = set()  # of all values so far

    def leaves(self, data: Any) -> tuple[list[int], list[Any]]:
        """Return the nodes and the values of a document's leaves, the shallowest first."""
        leaves: list[int] = []
        found: list[Any] = []
        nodes, items, self._depth = [0], [data], 0
        while (types := set(map(type, items))) & _CONTAINERS:
            self.types |= types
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
        self.types |= types
        return (leaves + nodes, found + items) if leaves else (nodes, items)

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

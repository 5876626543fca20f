"""List the differences between two JSON values, path by path."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from graft.git.patch import hunks_between
from graft.system import jsonio, values

Keys = tuple[str | int, ...]
Pair = tuple[int | None, int | None]  # an item's positions in the old and the new array


class Difference(NamedTuple):
    path: str
    change: str  # added, removed or changed
    old: Any
    new: Any
    delta: values.Number | None = None


def between(old: dict[str, Any], new: dict[str, Any]) -> list[Difference]:
    """Compare two results that `values.flatten` has turned into values by path."""
    found = []
    for path in old | new:
        before, after = old.get(path), new.get(path)
        if path not in old or path not in new:
            found.append(Difference(path, "removed" if path in old else "added", before, after))
        elif not values.same(before, after):
            found.append(Difference(path, "changed", before, after, values.delta(before, after)))
    return found


def by_position(old: Any, new: Any) -> list[Difference]:
    """Compare two values scalar by scalar. An inserted item changes every later one."""
    return between(values.flatten(old), values.flatten(new))


def by_content(old: Any, new: Any) -> list[Difference]:
    """Compare two values with their arrays aligned, so that an inserted item is one difference.

    A removed item has its old position in its path, and any other its new one.
    """
    found = []
    pending: list[tuple[Keys, Any, Any]] = [((), old, new)]  # `...` stands for no value
    while pending:
        keys, before, after = pending.pop()
        if isinstance(before, dict) and isinstance(after, dict):
            pending += [
                ((*keys, key), before.get(key, ...), after.get(key, ...))
                for key in reversed(before | after)
            ]
        elif isinstance(before, list) and isinstance(after, list):
            for left, right in reversed(_unequal_items(before, after)):
                items = (
                    ... if left is None else before[left],
                    ... if right is None else after[right],
                )
                pending.append(((*keys, (left if right is None else right) or 0), *items))
        elif after is ... and isinstance(keys[-1], int):
            found.append(Difference(values.path_of(keys), "removed", before, None))
        elif before is ... and isinstance(keys[-1], int):
            found.append(Difference(values.path_of(keys), "added", None, after))
        elif not values.same(before, after):
            found += between(dict(_scalars(keys, before)), dict(_scalars(keys, after)))
    return found


def _scalars(keys: Keys, value: Any) -> Iterator[tuple[str, Any]]:
    """Flatten a value that lies at `keys`."""
    if value is not ...:
        for path, scalar in values.flatten(value).items():
            yield values.path_below(keys, path), scalar


def _unequal_items(old: list[Any], new: list[Any]) -> list[Pair]:
    """Pair the items that two arrays do not share, by a line diff of one line for each item."""
    if len(old) == len(new) == 1:
        return [(0, 0)]
    before, after = ([jsonio.dumps(item) + b"\n" for item in side] for side in (old, new))
    aligned: list[Pair] = []
    for hunk in hunks_between(b"".join(before), b"".join(after)):
        removed, added = (range(lines.start - 1, lines.stop - 1) for lines in hunk)
        aligned += zip_longest(removed, added)
    if len(old) != len(new):
        return aligned
    # In an array of fixed slots, such as [0, 0, 5] and then [0, 5, 5], nothing has moved.
    in_place: list[Pair] = [(at, at) for at, line in enumerate(before) if line != after[at]]
    return min(in_place, aligned, key=len)

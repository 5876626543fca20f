"""Arrange a grouped history for tables: the same columns for the total and for every group."""

from collections.abc import Iterable, Iterator
from typing import Any

from graft.history.columns import Column, Columns, Step, or_zero
from graft.history.rows import Row


class GroupColumns:
    """Like `Columns`, but every group has all the `paths`, and a value that it lacks is 0.

    The total comes first, and each group's columns lie together.
    """

    def __init__(self, rows: Iterable[Row]) -> None:
        self._history = history = Columns(rows, grouped=True)
        self.rows = history.rows
        latest = dict(zip(history.columns, map(or_zero, history.latest), strict=True))
        self.groups = list(dict.fromkeys(group for group, _ in latest))  # None is the total
        self.paths = list(dict.fromkeys(path for _, path in latest))
        bare = (value for (_, path), value in latest.items() if path == ".")
        if len(self.paths) > 1 and "." in self.paths and not any(bare):
            self.paths.remove(".")  # a bare 0 among objects is a group with no files
        self.columns = [Column(group, path) for group in self.groups for path in self.paths]
        self.latest = [latest.get(column, 0) for column in self.columns]
        self.names = list(map(self._name, self.columns))

    def _name(self, column: Column) -> str:
        """Return a name such as `total`, `src` or `src: percent`, after a dot.

        With the dot, it can stand wherever a jq path names a column.
        """
        group = {None: "total", "total": "by.total"}.get(column.group, column.group)
        return f".{group}: {column.path[1:]}" if len(self.paths) > 1 else f".{group}"

    def replay(self) -> Iterator[Step]:
        """Yield what `Columns.replay` does. At the first row with data, every column changes."""
        index_of = {column: index for index, column in enumerate(self.columns)}
        indexes = [index_of.get(column) for column in self._history.columns]
        current: list[Any] = [0] * len(self.columns)
        started = False
        for step in self._history.replay():
            if step is None:
                yield None
                continue
            changed = []
            for at in step[1]:
                index, value = indexes[at], or_zero(step[0][at])
                if index is not None and value != current[index]:
                    current[index] = value
                    changed.append(index)
            yield current, sorted(changed) if started else list(range(len(current)))
            started = True

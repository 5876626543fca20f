"""Hold a grouped history as columns of values. Only changes are kept, as most cells repeat."""

import operator
from collections.abc import Iterable, Iterator
from itertools import compress
from typing import Any, NamedTuple

from graft.history.rows import Row
from graft.system import values


class Column(NamedTuple):
    group: str | None  # None for the total
    path: str  # within the group's data


class Breakdown:
    """`rows` have lost their data. For each, `changes` has the new values, or None for a gap."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self.rows: list[Row] = []
        self.changes: list[dict[Column, Any] | None] = []
        self._json: bytes | None = None
        self._data: dict[str | None, Any] = {}
        self._flat: dict[str | None, dict[str, Any]] = {}
        self._paths: dict[str, None] = {}
        for row in rows:
            self.changes.append(None if row.json is None else self._changes_in(row))
            self.rows.append(row._replace(json=None))
        if len(self._paths) > 1 and not any(flat.get(".") for flat in self._flat.values()):
            self._paths.pop(".", None)  # a bare 0 among objects is a group with no files
        self.paths = list(self._paths)
        self.groups = [group for group in self._flat if group is not None]

    def _changes_in(self, row: Row) -> dict[Column, Any]:
        if row.json == self._json:
            return {}
        data, last = row.data, self._data
        self._json, self._data = row.json, {None: data["total"], **data["by"]}
        changes, differs = {}, map(operator.ne, self._data.values(), last.values())
        # Every row has the same groups in the same order.
        for group in compress(self._data, differs) if last else self._data:
            old, new = self._flat.get(group, {}), values.flatten(self._data[group])
            self._flat[group] = new
            self._paths |= dict.fromkeys(new)
            for path in old | new:
                if (value := new.get(path, 0)) != old.get(path, 0):
                    changes[Column(group, path)] = value
        return changes

    def columns(self, groups: Iterable[str | None]) -> list[Column]:
        return [Column(group, path) for group in groups for path in self.paths]

    def name(self, column: Column) -> str:
        """Return a column's name, such as `total`, `src` or `src: percent`, after a dot.

        With the dot, it can stand wherever a jq path names a column.
        """
        group = {None: "total", "total": "by.total"}.get(column.group, column.group)
        return f".{group}: {column.path[1:]}" if len(self.paths) > 1 else f".{group}"

    def latest(self, column: Column) -> Any:
        return self._flat[column.group].get(column.path, 0)

    def largest_first(self) -> list[str]:
        """Return the groups by their latest size: for coverage, their lines."""
        paths = [".total"] if ".total" in self.paths else self.paths

        def size(group: str) -> float:
            latest = (self.latest(Column(group, path)) for path in paths)
            return sum(map(abs, filter(values.is_number, latest)))

        return sorted(self.groups, key=size, reverse=True)

    def flats(self, columns: list[Column]) -> Iterator[dict[str, Any]]:
        """Yield each row's values by the columns' names. A gap has none."""
        names = {column: self.name(column) for column in columns}
        flat = dict.fromkeys(names.values(), 0)
        for changes in self.changes:
            if changed := {names[c]: value for c, value in (changes or {}).items() if c in names}:
                flat = flat | changed
            yield {} if changes is None else flat

"""The values of all of a query's files at one commit, with their sums. A sweep carries it along."""

from collections.abc import Callable

from graft.config import Query
from graft.errors import GraftError
from graft.query.per_file.sums import Sum, Value

GroupOf = Callable[[str], str]  # the name of a path's group


class Tally:
    def __init__(self, query: Query, group_of: GroupOf | None = None) -> None:
        self._query, self._group_of = query, group_of
        self.values: dict[str, Value] = {}
        # By path: a version that has no value, and why.
        self.gaps: dict[str, tuple[str, GraftError]] = {}
        self.total = Sum(query)
        self.groups: dict[str, Sum] = {}
        self.touched: set[str] = set()  # the groups that changed since the reader last cleared this

    def copy(self) -> "Tally":
        twin = Tally(self._query, self._group_of)
        twin.values, twin.gaps, twin.total = dict(self.values), dict(self.gaps), self.total.copy()
        twin.groups = {name: group.copy() for name, group in self.groups.items()}
        return twin

    def remove(self, path: str) -> None:
        if (value := self.values.pop(path, None)) is not None:
            self._add(path, value, -1)
        else:
            self.gaps.pop(path, None)

    def put(self, path: str, version: str, value: Value | GraftError) -> None:
        if self.values.get(path) == value:  # most edits change no count of files or of matches
            return
        self.remove(path)
        if isinstance(value, GraftError):
            self.gaps[path] = version, value
        else:
            self.values[path] = value
            self._add(path, value, 1)

    def _add(self, path: str, value: Value, sign: int) -> None:
        self.total.add(path, value, sign)
        if self._group_of:
            if (group := self.groups.get(name := self._group_of(path))) is None:
                group = self.groups[name] = Sum(self._query)
            group.add(path, value, sign)
            self.touched.add(name)
            if not group.files:
                del self.groups[name]

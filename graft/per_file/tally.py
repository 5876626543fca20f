"""Add up the values of a query's files at one commit.

Sums are exact, so they do not depend on the order in which a sweep adds and removes files.
"""

import json
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from graft.config import Query
from graft.config.model import FINDINGS_FORMATS
from graft.errors import GraftError, NotCached, QueryFailed
from graft.system import jsonio, text

Exact = int | Fraction
GroupOf = Callable[[str], str]  # the name of a path's group


class Findings(NamedTuple):
    number: int
    listed: bytes  # their JSON, without the brackets of the array


# Numbers are by key, and a plain number has the key None. A file that counts as nothing has none.
Value = dict[str | None, Exact] | Findings


def parse_value(stored: bytes) -> Value:
    if stored.isdigit():
        return {None: int(stored)}
    if stored.startswith(b"["):
        return Findings(len(jsonio.loads(stored)), stored[1:-1])
    value = json.loads(stored, parse_float=Fraction)
    return {} if value is None else value if isinstance(value, dict) else {None: value}


class Sum:
    """The sum of some files' values: a number, an object of numbers, or findings."""

    def __init__(self, query: Query) -> None:
        self._query, self.files = query, 0
        self._numbers: dict[str | None, tuple[Exact, int]] = {}  # the sum, and of how many files
        self._findings: dict[str, Findings] = {}  # by path, for the files that have some
        self._with_findings = 0  # how many files have findings for a value, if only none

    def copy(self) -> "Sum":
        twin = Sum(self._query)
        twin.files, twin._with_findings = self.files, self._with_findings
        twin._numbers, twin._findings = dict(self._numbers), dict(self._findings)
        return twin

    def add(self, path: str, value: Value, sign: int) -> None:
        """Add a file's value or, with a `sign` of -1, take it out again."""
        self.files += sign
        if isinstance(value, Findings):
            self._with_findings += sign
            if sign > 0 and value.number:
                self._findings[path] = value
            else:
                self._findings.pop(path, None)
            return
        for key, number in value.items():
            total, files = self._numbers.get(key, (0, 0))
            self._numbers[key] = total + sign * number, files + sign
            if not files + sign:
                del self._numbers[key]

    def to_json(self, summary: bool = False) -> bytes:
        """Return the sum. A `summary` of findings is only their count."""
        query, numbers = self._query, self._numbers
        if (None in numbers and len(numbers) > 1) or (numbers and self._with_findings):
            raise QueryFailed(
                f"query '{query.name}' gives values that do not add up",
                "Give every file a number, or every file an object of numbers, or print findings.",
            )
        if None in numbers:
            return _number(numbers[None][0])
        if self._with_findings or query.parse in FINDINGS_FORMATS:
            count = sum(each.number for each in self._findings.values())
            if summary:
                return b'{"count":%d}' % count
            listed = b",".join([self._findings[path].listed for path in sorted(self._findings)])
            return b'{"count":%d,"findings":[%b]}' % (count, listed)
        keys = [name for name, _ in query.match if name is not None] or sorted(map(str, numbers))
        totals = {key: jsonio.Verbatim(_number(numbers.get(key, (0, 0))[0])) for key in keys}
        return jsonio.dumps(totals or 0)


def _number(exact: Exact) -> bytes:
    # Beyond 2^53 a double has no fraction left to show, and might overflow.
    whole = exact.denominator == 1 or not -(2**53) < exact < 2**53
    return b"%d" % round(exact) if whole else jsonio.dumps(float(exact))


class Tally:
    """The values of all files at one commit, with their sums. A sweep carries it along."""

    def __init__(self, query: Query, group_of: GroupOf | None = None) -> None:
        self._query, self._group_of = query, group_of
        self.commit: str | None = None
        self.cached = True  # no file had to be measured for this commit
        self.disturbed = False  # it is of a working tree that changed while it was being read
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

    def grouped(self, group_of: GroupOf) -> "Tally":
        """Return a copy that also has the sum of each group."""
        twin = Tally(self._query, group_of)
        twin.gaps = dict(self.gaps)
        for path, value in self.values.items():
            twin.put(path, "", value)
        return twin

    def to_json(self, summary: bool = False) -> bytes:
        """Return the sum of all files. Raises the error of one that has no value."""
        self.require_values()
        try:
            return self.total.to_json(summary)
        except QueryFailed as error:
            raise QueryFailed(f"{error.cause}: {self._shapes()}", error.remedy) from None

    def require_values(self) -> None:
        """Raise the error of the first file that has no value. A failure comes before a miss."""
        if not (gaps := self.gaps):
            return
        failed = sorted(path for path, (_, why) in gaps.items() if not isinstance(why, NotCached))
        error = gaps[failed[0] if failed else next(iter(gaps))][1]
        others = f" (and on {text.brief_list(failed[1:], 3)})" if failed[1:] else ""
        raise type(error)(error.cause + others, error.remedy, error.details)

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

    def _shapes(self) -> str:
        """Name a file for each shape of value."""
        examples: dict[str, str] = {}
        for path, value in sorted(self.values.items()):
            if isinstance(value, Findings):
                examples.setdefault("findings", path)
            elif value:
                examples.setdefault("a number" if None in value else "an object", path)
        return ", ".join(f"{path} has {shape}" for shape, path in examples.items())

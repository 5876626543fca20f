"""Add up the values of files. Sums are exact, so they do not depend on the order of the changes."""

import json
from fractions import Fraction
from typing import NamedTuple

from graft.config import Query
from graft.config.model import FINDINGS_FORMATS
from graft.errors import QueryFailed
from graft.system import jsonio

Exact = int | Fraction


class Findings(NamedTuple):
    number: int
    listed: bytes  # their JSON, without the brackets of the array


# Numbers are by key, and a plain number has the key None. A file that counts as nothing has none.
Value = dict[str | None, Exact] | Findings


def parse(stored: bytes) -> Value:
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

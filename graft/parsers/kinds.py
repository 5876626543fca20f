"""The three kinds of result whose insides graft knows: tests, coverage and findings.

A result is of a kind if it has that kind's shape, whether `parse`, `jq` or the command made it.
"""

import enum
from typing import Any, NamedTuple

STATUSES = ("passed", "failed", "error", "skipped")
FAILING = ("failed", "error")


class Kind(enum.Enum):
    """The value is the key that holds the details. A result's other keys are its summary."""

    TESTS = "cases"
    COVERAGE = "files"
    FINDINGS = "findings"


class Finding(NamedTuple):
    path: str | None = None
    line: int | None = None
    column: int | None = None
    rule: str | None = None
    level: str | None = None
    message: str | None = None


# The keys whose sum stands for a whole result.
HEADLINES = {
    Kind.FINDINGS: ("count",),
    Kind.TESTS: ("failed", "errors"),
    Kind.COVERAGE: ("percent",),
}
_NUMBERS = {
    Kind.TESTS: ("tests", "passed", "failed", "errors", "skipped"),
    Kind.COVERAGE: ("covered", "total"),
    Kind.FINDINGS: ("count",),
}
_KEYS = [[f'"{key}"'.encode() for key in (kind.value, *_NUMBERS[kind])] for kind in Kind]
_FINDING_TYPES = dict(zip(Finding._fields, (str, int, int, str, str, str), strict=True))


def kind_of(data: Any) -> Kind | None:
    return next((kind for kind in Kind if mismatch(kind, data) is None), None)


def may_hold_a_kind(document: bytes) -> bool:
    """Return whether JSON has all the keys of some kind. This is far quicker than parsing it."""
    return any(all(key in document for key in keys) for keys in _KEYS)


def mismatch(kind: Kind, data: Any) -> str | None:
    """Return why parsed JSON does not have a kind's shape, or None if it does."""
    if not isinstance(data, dict):
        return "it is not an object"
    for key in _NUMBERS[kind]:
        if type(data.get(key)) is not int:
            return f"it has no whole number .{key}"
    details = data.get(kind.value)
    if not isinstance(details, list if kind is Kind.FINDINGS else dict):
        return f"it has no {'array' if kind is Kind.FINDINGS else 'object'} .{kind.value}"
    if isinstance(details, list):
        return next(filter(None, map(_finding_mismatch, details)), None)
    if kind is Kind.TESTS:
        known = all(status in STATUSES for status in details.values())
        return None if known else f"a status in .cases is none of {', '.join(STATUSES)}"
    if "percent" not in data:
        return "it has no .percent"
    return next(filter(None, map(_file_mismatch, details.values())), None)


def _file_mismatch(file: Any) -> str | None:
    counted = isinstance(file, dict) and type(file.get("covered")) is type(file.get("total")) is int
    return None if counted else "an entry of .files has no .covered or no .total"


def _finding_mismatch(finding: Any) -> str | None:
    if not isinstance(finding, dict) or finding.keys().isdisjoint(("path", "rule", "message")):
        return "an item of .findings is not an object with a path, a rule or a message"
    for key, wanted in _FINDING_TYPES.items():
        if (value := finding.get(key)) is not None and type(value) is not wanted:
            return f"a finding's {key} is not {'text' if wanted is str else 'a whole number'}"
    return None


def summary(data: Any, depth: int = 0) -> Any:
    """Return a result without its details if it is of a kind, and else as it is.

    With a `depth`, results that lie up to that many objects deep lose their details too.
    """
    if (kind := kind_of(data)) is None:
        if depth and isinstance(data, dict):
            return {key: summary(value, depth - 1) for key, value in data.items()}
        return data
    return {key: value for key, value in data.items() if key != kind.value}


def findings_in(data: dict[str, Any]) -> list[Finding]:
    """Return the findings of a result that is of that kind."""
    return [Finding._make(map(each.get, Finding._fields)) for each in data["findings"]]

"""Put a result into the few words that fit on a badge."""

from collections import Counter
from typing import Any

from graft.errors import GraftError
from graft.parsers import kinds
from graft.parsers.kinds import Kind
from graft.system import display, values
from graft.system.text import brief_list, plural

_MOST_KEYS = 4


def headline(data: Any, unit: str) -> str:
    """Findings and tests are counted anew, since --jq may have filtered them."""
    kind = kinds.kind_of(data)
    if kind is Kind.FINDINGS:
        count = len(data["findings"])
        return _amount(count, unit) if unit else plural(count, "finding")
    if kind is Kind.TESTS:
        return _tests(Counter(data["cases"].values()))
    if kind is Kind.COVERAGE:
        return _amount(100 * data["covered"] / data["total"], "%") if data["total"] else "no lines"
    if isinstance(data, str):
        return data
    if isinstance(data, bool):
        return "yes" if data else "no"
    if values.is_number(data):
        return _amount(data, unit)
    keys = list(data) if isinstance(data, dict) else []
    if 0 < len(keys) <= _MOST_KEYS and all(map(values.is_number, data.values())):
        return ", ".join(f"{key} {_amount(number, unit)}" for key, number in data.items())
    if keys:
        shape = f"an object with the keys {brief_list(keys)}"
    else:
        shapes = {list: "a list", dict: "an empty object", float: "a number this large"}
        shape = shapes.get(type(data), "null")
    raise GraftError(f"a badge cannot show {shape}", "Pick a number or a text with --jq.")


def _tests(counts: Counter[str]) -> str:
    failed = sum(counts[status] for status in kinds.FAILING)
    parts = {"failed": failed, "passed": counts["passed"], "skipped": counts["skipped"]}
    return ", ".join(f"{count:,} {word}" for word, count in parts.items() if count) or "no tests"


def _amount(number: values.Number, unit: str) -> str:
    digits = display.rounded(number, 2 if abs(number) < 10 else 1)
    return f"{digits}{unit}" if unit in ("", "%") else f"{digits} {unit}"

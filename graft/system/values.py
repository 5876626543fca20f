"""Compute with parsed JSON values: flatten, compare, subtract and aggregate them."""

import math
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any, TypeGuard

from graft.errors import GraftError
from graft.system import jqlang, jsonio

Number = int | float
_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
_PLAIN_KEY = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
# Not compiled here, since most commands import this module and never read a path.
_SEGMENT = rf"""\.({_PLAIN_KEY.pattern})|\.?\[(0|[1-9][0-9]*|{_STRING})\]"""
_PATH = rf"\.|(?=\.)(?:{_SEGMENT})+"


def is_number(value: object) -> TypeGuard[Number]:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def to_decimal(number: Number) -> Decimal:
    """Convert a number by its shortest spelling, so that 0.3 - 0.1 is exactly 0.2."""
    return Decimal(repr(number))


def from_decimal(number: Decimal) -> Number:
    return int(number) if number == number.to_integral_value() else float(number)


def delta(old: object, new: object) -> Number | None:
    if type(old) is int and type(new) is int:
        return new - old
    if is_number(old) and is_number(new):
        return from_decimal(to_decimal(new) - to_decimal(old))
    return None


def same(one: object, other: object) -> bool:
    """Compare two scalars as JSON does: unlike in Python, true is not 1."""
    return one == other and isinstance(one, bool) == isinstance(other, bool)


def _path_segment(key: str | int) -> str:
    if isinstance(key, int):
        return f"[{key}]"
    return f".{key}" if _PLAIN_KEY.fullmatch(key) else f"[{jsonio.dumps(key).decode()}]"


def _with_leading_dot(path: str) -> str:
    return path if path.startswith(".") else f".{path}"


def path_of(keys: Iterable[str | int]) -> str:
    """Return the path to a value as jq spells it: `.`, `.a.b[0]`, `.["a b"]`."""
    return _with_leading_dot("".join(map(_path_segment, keys)))


def keys_of(path: str) -> tuple[str | int, ...] | None:
    """Return the keys that a jq path leads through, or None if it is any other expression."""
    if not re.fullmatch(_PATH, path := path.strip()):
        return None
    return tuple(name or jsonio.loads(key.encode()) for name, key in re.findall(_SEGMENT, path))


def path_below(keys: Sequence[str | int], path: str) -> str:
    """Return the whole path to what has `path` within the value at `keys`."""
    rest = path[1:] if path == "." or path.startswith(".[") else path
    return path_of(keys) + rest if keys else path


def flatten(data: Any) -> dict[str, Any]:
    """Return each scalar, empty list and empty object by its path, in the document's order."""
    flat = {}
    pending = [("", data)]
    while pending:
        path, value = pending.pop()
        if value and isinstance(value, dict | list):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            pending += reversed([(path + _path_segment(key), item) for key, item in items])
        else:
            flat[_with_leading_dot(path)] = value
    return flat


def jq_value(program: str | None, document: bytes) -> bytes:
    """Return a jq program's output as one value: a list if there are several, null if none."""
    if program is None:
        return document
    outputs = list(jqlang.apply(program, document))
    if len(outputs) > 1:
        return b"[" + b",".join(outputs) + b"]"
    return outputs[0] if outputs else b"null"


def aggregate(how: str, named: dict[str, Any], path: str = "") -> Any:
    """Return the sum, avg, min or max of numbers, or of each field of objects of one shape."""
    if not named:
        return 0 if how == "sum" else None
    shapes = [value.keys() if isinstance(value, dict) else None for value in named.values()]
    if shapes[0] and all(shape == shapes[0] for shape in shapes):
        fields = {key: {name: value[key] for name, value in named.items()} for key in shapes[0]}
        return {key: aggregate(how, fields[key], path + _path_segment(key)) for key in fields}
    for name, value in named.items():
        if not is_number(value):
            raise GraftError(
                f"cannot aggregate: {_with_leading_dot(path)} of {name} is not a number",
                "Pick a number with --jq, such as --jq .failed.",
            )
    numbers = list(named.values())
    if how in ("min", "max"):
        return min(numbers) if how == "min" else max(numbers)
    whole = all(type(number) is int for number in numbers)
    total = sum(numbers) if whole else from_decimal(sum(map(to_decimal, numbers), Decimal()))
    return total if how == "sum" else from_decimal(to_decimal(total) / len(numbers))

"""JSON in and out, with every number spelled as its author spelled it.

A document is checked by parsing, but stored and printed by moving only its white space.
"""

import contextlib
import os
import re
import sys
from collections.abc import Callable, Iterator
from itertools import accumulate, chain
from typing import Any

import orjson

from graft.errors import GraftError
from graft.system.text import encoding_of

MAX_DEPTH = 1000
MAX_DIGITS = 4000  # Python converts little more, since it takes quadratic time

_CHUNK = 1 << 18
# Searching for a run of zeros in a document translated so is many times quicker than a pattern.
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789.E", b"0000000000e")
_TERMINAL_CONTROL = re.compile(rb"\x7f|\xc2[\x80-\x9f]")
_BRACKET = re.compile(rb"([\[\]{}])")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")

loads_plain = orjson.loads  # for graft's own documents, whose numbers are small


def loads(document: bytes) -> Any:
    """Parse with integers intact. Raises ValueError, or GraftError past MAX_DIGITS."""
    if b"0" * 19 not in document.translate(_DIGITS_AS_ZEROS):
        with contextlib.suppress(orjson.JSONDecodeError):
            return orjson.loads(document)
    return _loads_rare(document, parse_int=_integer)


def _integer(text: str) -> int:
    if len(text.lstrip("-")) > MAX_DIGITS:
        raise GraftError(f"cannot compute with an integer past the limit of {MAX_DIGITS:,} digits")
    return int(text)


def loads_to_rewrite(document: bytes) -> Any:
    """Like `loads`, but a number that a float would alter stays `Verbatim`."""
    zeros = document.translate(_DIGITS_AS_ZEROS)
    if b"0" * 17 not in zeros and b"0e-000" not in zeros:
        with contextlib.suppress(orjson.JSONDecodeError):  # as for a number too large for a float
            return orjson.loads(document)

    def number(text: str) -> object:
        digits = text.lower().partition("e")[0].replace(".", "").strip("-0")
        exact = not digits or repr(float(text)) == text
        plain = len(digits) < 16 and 1e-300 < abs(float(text)) < 1e300
        return float(text) if exact or plain else Verbatim(text.encode())

    def integer(text: str) -> object:
        return int(text) if len(text) <= MAX_DIGITS else Verbatim(text.encode())

    return _loads_rare(document, parse_float=number, parse_int=integer)


class Verbatim:
    """Stands for a compact document inside a value given to `dumps`."""

    __slots__ = ("document",)

    def __init__(self, document: bytes) -> None:
        self.document = document


def dumps(value: Any, *, pretty: bool = False) -> bytes:
    if pretty:
        with contextlib.suppress(orjson.JSONEncodeError):  # it would not indent a `Verbatim`
            return _defused(orjson.dumps(value, option=orjson.OPT_INDENT_2))
    try:
        document = orjson.dumps(value, default=lambda part: orjson.Fragment(part.document))
    except orjson.JSONEncodeError:
        document = _dumps_rare(value)
    document = _defused(document)
    return b"".join(indented(document)) if pretty else document


def to_utf8(raw: bytes) -> bytes:
    """Undo a byte order mark or UTF-16. Raises ValueError."""
    encoding = encoding_of(raw)
    return raw if encoding == "utf-8" else raw.decode(encoding).encode()


def compact(raw: bytes) -> bytes:
    """Check that `raw` is one JSON value, and drop its white space. Raises ValueError."""
    document = to_utf8(raw)
    try:
        orjson.loads(document)
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg or "recursion" in error.msg:
            raise _too_deep() from None
        if "UTF-8" in error.msg:
            raise ValueError("it is not UTF-8 text") from None
        if "surrogate" not in error.msg and "infinity" not in error.msg:
            raise ValueError(f"{error.msg} at line {error.lineno}, column {error.colno}") from None
        _loads_rare(document, parse_int=len)
    depth = 0

    def squeeze(structure: bytes) -> bytes:
        nonlocal depth
        steps = memoryview(structure.translate(_STEPS, _NOT_BRACKETS)).cast("b")
        if max(accumulate(steps, initial=depth)) > MAX_DEPTH:
            raise _too_deep()
        depth += sum(steps)
        return structure.translate(None, b" \t\r\n")

    return _defused(b"".join(_between_strings(document, squeeze)))


def indented(document: bytes, depth: int = 0) -> Iterator[bytes]:
    """A compact document laid out with two spaces a level, a piece at a time."""

    def lay_out(structure: bytes) -> bytes:
        nonlocal depth
        structure = structure.replace(b"[]", b"\x03").replace(b"{}", b"\x04").replace(b":", b": ")
        pieces = _BRACKET.split(structure)
        margin = b"\n" + b"  " * depth
        pieces[0] = pieces[0].replace(b",", b"," + margin)
        for at in range(1, len(pieces), 2):
            if pieces[at] in b"[{":
                margin += b"  "
                pieces[at] += margin
            else:
                margin = margin[:-2]
                pieces[at] = margin + pieces[at]
            pieces[at + 1] = pieces[at + 1].replace(b",", b"," + margin)
        depth = len(margin) // 2
        return b"".join(pieces).replace(b"\x03", b"[]").replace(b"\x04", b"{}")

    return _between_strings(document, lay_out)


def _between_strings(document: bytes, change: Callable[[bytes], bytes]) -> Iterator[bytes]:
    """Apply `change` to all that lies outside strings; in its input a NUL stands for each string.

    Valid JSON holds no raw control characters but white space, so they are free as markers.
    """
    inside = 0
    start = 0
    while start < len(document):
        end = start + _CHUNK
        if document[end - 1 : end + 1] in (b"[]", b"{}"):
            end += 1
        chunk = document[start:end].replace(b"\\\\", b"\x01")
        if chunk.endswith(b"\\"):  # leave half an escape to the next chunk
            chunk, end = chunk[:-1], end - 1
        pieces = chunk.replace(b'\\"', b"\x02").split(b'"')
        if outside := pieces[inside::2]:
            pieces[inside::2] = change(b"\0".join(outside)).split(b"\0")
        inside = (inside + len(pieces) - 1) % 2
        yield b'"'.join(pieces).replace(b"\x02", b'\\"').replace(b"\x01", b"\\\\")
        start = end


def _defused(document: bytes) -> bytes:
    """Escape the controls that JSON allows raw and that terminals act on."""
    if b"\x7f" not in document and b"\xc2" not in document:
        return document
    return _TERMINAL_CONTROL.sub(lambda match: b"\\u00%02x" % match[0][-1], document)


def _too_deep() -> ValueError:
    return ValueError(f"it is nested deeper than the limit of {MAX_DEPTH:,} levels")


def _loads_rare(document: bytes, **hooks: Any) -> Any:
    """For what orjson alters or refuses: huge numbers and unpaired surrogates."""
    import json

    def refuse(word: str) -> None:
        raise ValueError(f"{word} is not a JSON value")

    text = document.decode()
    return _with_room(lambda: json.loads(text, parse_constant=refuse, **hooks))


def _dumps_rare(value: Any) -> bytes:
    """For what orjson cannot print: huge integers, deep nesting, undecodable paths."""
    import json

    marker, parts = os.urandom(16).hex(), []

    def set_aside(part: Verbatim) -> str:
        parts.append(part.document)
        return marker

    text = _with_room(lambda: json.dumps(value, separators=(",", ":"), default=set_aside))
    around = text.encode().split(f'"{marker}"'.encode())
    return b"".join(chain.from_iterable(zip(around, [*parts, b""], strict=True)))


def _with_room(work: Callable[[], Any]) -> Any:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + 2 * MAX_DEPTH)
    try:
        return work()
    except RecursionError:
        raise _too_deep() from None
    finally:
        sys.setrecursionlimit(limit)

"""JSON in and out, keeping the exact spelling of every number.

A document is parsed to check it, but storing and printing it change only its white space.
"""

import contextlib
import re
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any

import orjson

from graft.errors import GraftError

MAX_DEPTH = 1000
MAX_DIGITS = 4000  # just under the limit of int(), whose time grows quadratically
CHUNK = 1 << 18  # a document is laid out in pieces of this size, to bound the memory

# To find long numbers, turn every digit into 0 and search for zeros: far quicker than a regex.
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789.E", b"0000000000e")
_TERMINAL_CONTROL = re.compile(rb"\x7f|\xc2[\x80-\x9f]")
_BRACKET = re.compile(rb"([\[\]{}])")
_TOKEN = r'(?s)"(?:[^"\\]++|\\.)*+"?|[^"\[\]{}]+|.'  # a string, other text, or a bracket
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_DEPTH_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")

loads_plain = orjson.loads  # for graft's own documents, whose numbers are small


def loads(document: bytes) -> Any:
    """Parse JSON with exact integers. Raises ValueError, or GraftError past MAX_DIGITS."""
    if b"0" * 19 not in document.translate(_DIGITS_AS_ZEROS):
        with contextlib.suppress(orjson.JSONDecodeError):
            return orjson.loads(document)
    return _loads_rare(document, parse_int=_integer)


def _integer(text: str) -> int:
    if len(text.lstrip("-")) > MAX_DIGITS:
        raise GraftError(f"cannot compute with an integer past the limit of {MAX_DIGITS:,} digits")
    return int(text)


def loads_to_rewrite(document: bytes) -> Any:
    """Parse a document that will be written back: numbers that would change become `Verbatim`."""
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
    """A compact JSON document that `dumps` copies to its output unchanged."""

    __slots__ = ("document",)

    def __init__(self, document: bytes) -> None:
        self.document = document


def dumps(value: Any, *, pretty: bool = False) -> bytes:
    if pretty:
        with contextlib.suppress(orjson.JSONEncodeError):  # it would not indent a `Verbatim`
            return _escape_controls(orjson.dumps(value, option=orjson.OPT_INDENT_2))
    try:
        document = orjson.dumps(value, default=lambda part: orjson.Fragment(part.document))
    except orjson.JSONEncodeError:
        document = _dumps_rare(value)
    document = _escape_controls(document)
    return b"".join(indented(document)) if pretty else document


def to_utf8(raw: bytes) -> bytes:
    """Convert UTF-16 or UTF-32 to UTF-8, and drop a byte order mark. Raises ValueError."""
    from json import detect_encoding

    encoding = detect_encoding(raw)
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
        steps = memoryview(structure.translate(_DEPTH_STEPS, _NOT_BRACKETS)).cast("b")
        if max(accumulate(steps, initial=depth)) > MAX_DEPTH:
            raise _too_deep()
        depth += sum(steps)
        return structure.translate(None, b" \t\r\n")

    return _escape_controls(b"".join(_between_strings(document, squeeze)))


def indented(document: bytes, depth: int = 0) -> Iterator[bytes]:
    """Yield a compact document in pieces, indented by two spaces for each level."""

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
        end = start + CHUNK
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


def _escape_controls(document: bytes) -> bytes:
    """Escape the control characters that JSON allows in strings but terminals act on."""
    if b"\x7f" not in document and b"\xc2" not in document:
        return document
    return _TERMINAL_CONTROL.sub(lambda match: b"\\u00%02x" % match[0][-1], document)


def _too_deep() -> ValueError:
    return ValueError(f"it is nested deeper than the limit of {MAX_DEPTH:,} levels")


def _loads_rare(document: bytes, **hooks: Any) -> Any:
    """Parse what orjson alters or refuses: huge numbers and unpaired surrogates."""
    import json

    def parse(text: str, inner: list[Any]) -> Any:
        """Parse text in which each NaN stands for the next of the `inner` values."""
        remaining = inner[::-1]

        def constant(word: str) -> Any:
            if not remaining:
                raise ValueError(f"{word} is not a JSON value")
            return remaining.pop()

        return json.loads(text, parse_constant=constant, **hooks)

    with contextlib.suppress(RecursionError):
        return parse(document.decode(), [])
    # The json module recurses, so give it one array or object at a time, innermost first.
    enclosing: list[tuple[list[str], list[Any]]] = []
    tokens: list[str] = []
    inner: list[Any] = []
    for match in re.finditer(_TOKEN, document.decode()):
        if (token := match[0]) in "[{":
            enclosing.append((tokens, inner))
            tokens, inner = [], []
        if len(enclosing) > 3 * MAX_DEPTH:  # graft's own documents wrap results in more levels
            raise _too_deep()
        tokens.append(token)
        if token in "]}" and enclosing:
            value = parse("".join(tokens), inner)
            tokens, inner = enclosing.pop()
            tokens.append(" NaN ")
            inner.append(value)
    return parse("".join(tokens), inner)


def _dumps_rare(value: Any) -> bytes:
    """Serialise what orjson refuses: huge integers, deep nesting and undecodable paths."""
    import json

    pieces, pending = [], [value]  # a stack, so that no depth overflows the interpreter's
    while pending:
        item = pending.pop()
        if isinstance(item, Verbatim):
            pieces.append(item.document)
        elif item and isinstance(item, dict):
            pending.append(Verbatim(b"}"))
            for key in reversed(item):
                name = key if isinstance(key, str) else json.dumps(key)
                pending += item[key], Verbatim(b":"), name, Verbatim(b",")
            pending[-1] = Verbatim(b"{")
        elif item and isinstance(item, list | tuple):
            pending.append(Verbatim(b"]"))
            for member in reversed(item):
                pending += member, Verbatim(b",")
            pending[-1] = Verbatim(b"[")
        else:
            pieces.append(json.dumps(item).encode())
    return b"".join(pieces)

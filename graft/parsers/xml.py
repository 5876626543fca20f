"""Read an XML report as a stream of elements, within limits, and fetch nothing."""

import codecs
import re
from collections.abc import Callable, Iterator, Mapping
from json import detect_encoding
from xml.parsers import expat

from graft.parsers.report import CUT_SHORT, BadReport
from graft.parsers.text import AFTER_ESCAPE

MAX_DEPTH = 1000
MAX_ENTITY = 100

Attributes = dict[str, str]

_CHUNK = 1 << 20
_DECLARATION = re.compile(rb"""\s*<\?xml[^>]{0,100}?encoding\s*=\s*["']([\w.:-]+)""")
_COLOUR = re.compile(f"\x1b{AFTER_ESCAPE}".encode())
_ESCAPED_COLOUR = re.compile(f"&#(?:0*27|x0*1[bB]);{AFTER_ESCAPE}".encode())
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r"))
# References to control characters, surrogates, U+FFFE and U+FFFF, which XML forbids.
_FORBIDDEN_REFERENCE = re.compile(
    rb"&#(?:x0*(?i:[0-8bcef]|1[0-9a-f]|d[89a-f][0-9a-f]{2}|fff[ef])"
    rb"|0*(?:[0-8]|1[124-9]|2\d|3[01]|6553[45]"
    rb"|5529[6-9]|55[3-9]\d\d|56\d{3}|57[0-2]\d\d|573[0-3]\d|5734[0-3]));"
)


def read(
    content: bytes,
    roots: tuple[str, ...],
    starts: Mapping[str, Callable[[Attributes], object]],
    ends: Mapping[str, Callable[[], object]] | None = None,
    texts: Mapping[str, Callable[[str], object]] | None = None,
) -> None:
    """Call a handler, by the element's name, with its attributes, at its end, or with its text.

    The root must be one of `roots`. A handler may raise KeyError for a missing attribute.
    """
    parser = expat.ParserCreate()
    on_start, on_end = dict(starts), dict(ends or {})
    depth = 0

    def start_root(name: str, attributes: Attributes) -> None:
        prefix, colon, local = name.rpartition(":")
        if local not in roots:
            wanted = " or ".join(f"<{root}>" for root in roots)
            raise BadReport(f"its root element is <{name[:60]}>, not {wanted}")
        on_start.update({prefix + colon + key: value for key, value in on_start.items()})
        on_end.update({prefix + colon + key: value for key, value in on_end.items()})
        parser.StartElementHandler = start
        start(name, attributes)

    def start(name: str, attributes: Attributes) -> None:
        nonlocal depth
        depth += 1
        if depth > MAX_DEPTH:
            raise BadReport(f"it is nested deeper than the limit of {MAX_DEPTH:,} levels")
        if name in on_start:
            on_start[name](attributes)

    def end(name: str) -> None:
        nonlocal depth
        depth -= 1
        if name in on_end:
            on_end[name]()

    def collect_text(name: str, handler: Callable[[str], object]) -> None:
        pieces: list[str] = []

        def finish() -> None:
            parser.CharacterDataHandler = None
            handler("".join(pieces))
            pieces.clear()

        on_start[name] = lambda _: setattr(parser, "CharacterDataHandler", pieces.append)
        on_end[name] = finish

    for name, handler in (texts or {}).items():
        collect_text(name, handler)
    parser.StartElementHandler, parser.EndElementHandler = start_root, end
    parser.EntityDeclHandler = _check_entity
    try:
        for chunk in _clean_chunks(_to_utf8(content)):
            parser.Parse(chunk)
    except expat.ExpatError as error:
        raise BadReport(
            f"it is not well-formed XML: {error}",
            "If the tool prints other text too, have it write the report into $GRAFT_OUTPUT.",
        ) from None
    except KeyError as error:
        line = parser.CurrentLineNumber
        raise BadReport(f"an element at line {line} has no attribute {error}") from None
    else:
        _finish(parser)
    finally:  # the handlers refer to the parser, and would keep all that they collected
        parser.StartElementHandler = parser.EndElementHandler = None
        on_start.clear()
        on_end.clear()


def _finish(parser: expat.XMLParserType) -> None:
    try:
        parser.Parse("", True)
    except expat.ExpatError as error:
        raise BadReport(f"it is cut short at line {error.lineno}", CUT_SHORT) from None


def _check_entity(name: str, _is_parameter: bool, value: str | None, *_: object) -> None:
    if value is None:
        raise BadReport(f"its entity '{name[:60]}' is in another file, and graft fetches nothing")
    if len(value) > MAX_ENTITY or re.search("&[^#]", value):
        raise BadReport(
            f"its entity '{name[:60]}' is past the limit of entity expansion",
            f"An entity may hold up to {MAX_ENTITY} characters, and no other entity.",
        )


def _to_utf8(content: bytes) -> bytes:
    encoding: str = detect_encoding(content)
    declared = _DECLARATION.match(content)
    # A declaration that reads as ASCII is not in UTF-16, though .NET tools often say so.
    if declared and not declared[1].lower().startswith((b"utf", b"unicode")):
        encoding = declared[1].decode()
    if encoding in ("utf-8", "utf-8-sig"):
        return content.removeprefix(codecs.BOM_UTF8).lstrip()
    try:
        return content.decode(encoding, "replace").encode(errors="replace").lstrip()
    except (LookupError, UnicodeError):
        raise BadReport(
            f"it declares the unknown encoding '{encoding[:60]}'", "Save it as UTF-8."
        ) from None


def _clean_chunks(content: bytes) -> Iterator[str]:
    """Yield the document without colour codes and the characters that XML forbids."""
    start = 0
    while start < len(content):
        end = content.find(b"<", start + _CHUNK)  # so no character or reference is split
        end = len(content) if end < 0 else end
        chunk = content[start:end]
        chunk = (_COLOUR.sub(b"", chunk) if b"\x1b" in chunk else chunk).translate(None, _CONTROLS)
        if b"#" in chunk:
            chunk = _FORBIDDEN_REFERENCE.sub(b"", _ESCAPED_COLOUR.sub(b"", chunk))
        yield chunk.decode(errors="replace").replace("\ufffe", "").replace("\uffff", "")
        start = end

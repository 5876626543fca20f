"""Read an XML report as a stream of elements, within limits, and fetch nothing.

This uses expat itself, since ElementTree tells neither an element's line nor the entities that a
document declares.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from json import detect_encoding
from xml.parsers import expat

from graft.parsers.report import CUT_SHORT, BadReport
from graft.parsers.text import AFTER_ESCAPE

MAX_DEPTH = 1000
MAX_ENTITY = 100

_CHUNK = 1 << 20
_DECLARATION = re.compile(rb"""\s*<\?xml[^>]{0,100}?encoding\s*=\s*["']([\w.:-]+)""")
_COLOUR = re.compile(f"(?:\x1b|&#0*27;|&#x0*1[bB];){AFTER_ESCAPE}")
_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_REFERENCE = re.compile("&#(?:x0*([0-9a-fA-F]{1,4})|0*([0-9]{1,5}));")


@dataclass(eq=False, slots=True)
class Element:
    """An element knows its parent but not its children, so what has been read takes no memory."""

    name: str
    attributes: dict[str, str]
    line: int
    parent: "Element | None"
    text: list[str] = field(default_factory=list)  # in pieces

    def __getitem__(self, attribute: str) -> str:
        if attribute not in self.attributes:
            raise BadReport(f"an element at line {self.line} has no attribute '{attribute}'")
        return self.attributes[attribute]

    def get(self, attribute: str, default: str = "") -> str:
        return self.attributes.get(attribute, default)

    def inside(self, *names: str) -> "Element | None":
        """Return the nearest element around this one that has one of the names."""
        outer = self.parent
        while outer and outer.name not in names:
            outer = outer.parent
        return outer


def elements(content: bytes, *roots: str) -> Iterator[Element]:
    """Yield each element where it ends, so after its children. The root must be one of `roots`."""
    parser = expat.ParserCreate()
    opened: list[Element] = []
    ended: list[Element] = []
    prefix = ""  # of the root's namespace

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal prefix
        if not opened:
            prefix = _prefix_of_root(name, roots)
        if len(opened) == MAX_DEPTH:
            raise BadReport(f"it is nested deeper than the limit of {MAX_DEPTH:,} levels")
        line, parent = parser.CurrentLineNumber, opened[-1] if opened else None
        opened.append(Element(name.removeprefix(prefix), attributes, line, parent))

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: ended.append(opened.pop())
    parser.CharacterDataHandler = lambda piece: opened[-1].text.append(piece)
    parser.EntityDeclHandler = _check_entity
    parser.buffer_text = True
    document = _without_forbidden(_decode(content).lstrip())
    try:
        for at in range(0, len(document), _CHUNK):
            parser.Parse(document[at : at + _CHUNK])
            yield from ended
            ended.clear()
    except expat.ExpatError as error:
        raise BadReport(
            f"it is not well-formed XML: {error}",
            "If the tool prints other text too, have it write the report into $GRAFT_OUTPUT.",
        ) from None
    try:
        parser.Parse("", True)
    except expat.ExpatError as error:
        raise BadReport(f"it is cut short at line {error.lineno}", CUT_SHORT) from None
    yield from ended  # expat may hold back what follows a very long tag until the end


def _prefix_of_root(name: str, roots: tuple[str, ...]) -> str:
    prefix, colon, local = name.rpartition(":")
    if local not in roots:
        wanted = " or ".join(f"<{root}>" for root in roots)
        raise BadReport(f"its root element is <{name[:60]}>, not {wanted}")
    return prefix + colon


def _check_entity(name: str, _is_parameter: bool, value: str | None, *_: object) -> None:
    if value is None:
        raise BadReport(f"its entity '{name[:60]}' is in another file, and graft fetches nothing")
    if len(value) > MAX_ENTITY or re.search("&[^#]", value):
        raise BadReport(
            f"its entity '{name[:60]}' is past the limit of entity expansion",
            f"An entity may hold up to {MAX_ENTITY} characters, and no other entity.",
        )


def _decode(content: bytes) -> str:
    encoding: str = detect_encoding(content)
    declared = _DECLARATION.match(content)
    # A declaration that reads as ASCII is not in UTF-16, though .NET tools often say so.
    if declared and not declared[1].lower().startswith((b"utf", b"unicode")):
        encoding = declared[1].decode()
    try:
        return content.decode(encoding, "replace")
    except (LookupError, UnicodeError):
        raise BadReport(
            f"it declares the unknown encoding '{encoding[:60]}'", "Save it as UTF-8."
        ) from None


def _without_forbidden(document: str) -> str:
    """Drop colour codes and the characters that XML forbids, raw or escaped. Tests print them."""

    def if_allowed(reference: re.Match[str]) -> str:
        code = int(reference[1], 16) if reference[1] else int(reference[2])
        return "" if _FORBIDDEN.match(chr(code)) else reference[0]

    return _REFERENCE.sub(if_allowed, _FORBIDDEN.sub("", _COLOUR.sub("", document)))

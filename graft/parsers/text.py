"""Read a report as plain text, and read the `lines` format."""

import re
from json import detect_encoding

from graft.parsers.report import BadReport

# What follows ESC in a terminal's colour and cursor codes, and in its hyperlinks.
AFTER_ESCAPE = r"(?:\[[0-9;:?]*+[A-Za-z]|\]8;[^\a\x1b\n<]*+(?:\a|\x1b\\)|\(B)"
_TERMINAL_CODE = re.compile("\x1b" + AFTER_ESCAPE)


def decode(content: bytes) -> str:
    """Return text without a byte order mark or colour codes."""
    return without_colour(content.decode(detect_encoding(content), "replace"))


def without_colour(text: str) -> str:
    return _TERMINAL_CODE.sub("", text)


def lines(content: bytes) -> list[str]:
    text = decode(content)
    if "\0" in text:
        raise BadReport("it is binary data, not text")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.removesuffix("\n").split("\n") if text else []

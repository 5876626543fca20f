"""A report that a tool wrote, and the error for one that cannot be read."""

from typing import NamedTuple

from graft.errors import GraftError

MAX_SIZE = 256 << 20
CUT_SHORT = "Check that the tool ran to its end, and that the whole report was saved."


class Report(NamedTuple):
    name: str  # for messages, such as "stdout" or "$GRAFT_OUTPUT/junit.xml"
    content: bytes
    location: str = ""  # its file's path from $GRAFT_OUTPUT or from the repository's root


class BadReport(GraftError):
    """A report is not of its format. A format's module says why; `formats.parse` adds the name."""


def whole_number(text: str, what: str) -> int:
    """Return a line number, column or count, which must fit any reader of JSON."""
    digits = text.strip()
    if not digits.isdecimal() or len(digits) > 15:
        raise BadReport(f"{text[:40]!r} is not a {what}")
    return int(digits)

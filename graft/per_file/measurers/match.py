"""Measure files for `match`, by counting the lines that RE2 patterns match."""

import codecs
import functools
import re
from typing import Any

from graft.config import Query
from graft.errors import ConfigError
from graft.git.repository import Repository
from graft.per_file.measurers.blobs import TextMeasurer
from graft.system import jsonio

_CLOSE_ENOUGH = 256  # bytes that are quicker to search again than to compare
_STRIDE = 64  # matching lines that one search passes in a text which has many
_SMALL_PROGRAM = 100  # RE2's instructions; a stride of a larger pattern outgrows its DFA


class MatchCount(TextMeasurer):
    """Searches only the lines in which a text differs from the one before, usually its twin."""

    def __init__(self, repository: Repository, query: Query, prefix: str) -> None:
        super().__init__(repository, query, prefix)
        self._patterns = {name: Pattern(each, query.lines["match"]) for name, each in query.match}
        self._text, self._counts = b"", dict.fromkeys(self._patterns, 0)

    def value_of_text(self, text: bytes) -> bytes:
        text = text.removeprefix(codecs.BOM_UTF8)
        removed, added = differing_lines(self._text, text)
        if len(removed) + len(added) >= len(text):
            removed, added, self._counts = b"", text, dict.fromkeys(self._patterns, 0)
        for name, pattern in self._patterns.items():
            self._counts[name] += pattern.count(added) - pattern.count(removed)
        self._text = text
        return b"%d" % self._counts[None] if None in self._counts else jsonio.dumps(self._counts)


def differing_lines(old: bytes, new: bytes) -> tuple[bytes, bytes]:
    """Return what is left of two texts without most of the lines that start and end them both."""
    view = memoryview(old)
    same, limit = 0, min(len(old), len(new))
    while limit - same > _CLOSE_ENOUGH:
        middle = (same + limit) // 2
        same, limit = (middle, limit) if new.startswith(view[same:middle], same) else (same, middle)
    start = new.rfind(b"\n", 0, same) + 1
    same, limit = 0, min(len(old), len(new)) - start
    while limit - same > _CLOSE_ENOUGH:
        middle = (same + limit) // 2
        equal = new.endswith(view[len(old) - middle : len(old) - same], 0, len(new) - same)
        same, limit = (middle, limit) if equal else (same, middle)
    tail = len(new) - (new.find(b"\n", len(new) - same) + 1 or len(new))
    return old[start : len(old) - tail], new[start : len(new) - tail]


class Pattern:
    """An RE2 pattern that sees one line at a time. `where` is its place in graft.yaml."""

    def __init__(self, pattern: str, where: str) -> None:
        import re2

        self._source = pattern.encode()
        self._sees_whole_text = bool(re.search(r"\\[AzC]|\(\?[a-zA-Z]*-[a-zA-Z]*m", pattern))
        try:
            _compile(self._source)  # alone, so that an error quotes only what the user wrote
            self._regex = _compile(b"(?m)" + self._source)
        except re2.error as error:
            raise ConfigError(
                f"{where}: bad pattern '{pattern}': {error.args[0].decode(errors='replace')}",
                "Patterns are RE2's, which have no look-around and no back-references.",
            ) from None

    def count(self, text: bytes) -> int:
        """Return how many lines match."""
        if not text:
            return 0
        search = self._regex.search
        if self._sees_whole_text:
            return sum(1 for line in text.removesuffix(b"\n").split(b"\n") if search(line))
        count, start, end = 0, 0, len(text) - text.endswith(b"\n")
        while start < len(text) and (match := search(text, start)) and match.start() <= end:
            count, start = count + 1, text.find(b"\n", match.start()) + 1 or len(text)
            if count == _STRIDE and self._stride:
                while passed := self._stride.match(text, start):
                    count, start = count + _STRIDE, passed.end()
        return count

    @functools.cached_property
    def _stride(self) -> Any:
        """A regex that passes many matching lines, since a call costs more than a line does."""
        import re2

        if self._regex.programsize > _SMALL_PROGRAM:
            return None
        try:  # only \C matches a newline
            return _compile(rb"(?m)(?:\C*?(?:%b)\C*?$\C){%d}" % (self._source, _STRIDE))
        except re2.error:  # such as for a \Q that is never closed
            return None


def _compile(source: bytes) -> Any:
    import re2

    options = re2.Options()
    options.log_errors, options.never_capture, options.never_nl = False, True, True
    return re2.compile(source, options)

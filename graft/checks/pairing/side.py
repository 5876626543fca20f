"""The text of the changed files on one side of a patch, and what can be told from its layout."""

import bisect
import re
from collections.abc import Mapping

WORD = re.compile(r"\w+")
MANY_WORDS = 8  # so many equal words are no coincidence
# Lines that read the same in unrelated code, in most languages.
IMPORT = re.compile(r"\s*(import|from|use|using|require|#\s*include)\s")
CLAUSE = re.compile(r"[\s}]*(try|except|catch|rescue|finally|else|pass|break|continue|end)\b")

# These continue a statement that began further up.
SEQUEL = re.compile(r"[\s}]*(except|catch|rescue|finally|else|elif)\b")

_FORMATTING = str.maketrans("", "", " \t\r\f\0'\",;")
_OPEN_END = re.compile(r"([(\[,=+&|\\]|[=(,] ?\{)( +(#|//).*)?\r?$")
_OPEN_START = re.compile(r"\s*([)\].+&|?:]|(and|or)\s)")
_HEADING_REACH = 200
_STATEMENT_REACH = 12


class SideText:
    """The lines of several files in one list. A line is known by its index in that list.

    Each file has an extra, empty line at either end. These are its edges.
    """

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.lines: list[str] = []
        self.paths: list[str] = []
        self.spans: dict[str, range] = {}
        for path, content in files.items():
            lines = ["", *content.decode("utf-8-sig", "replace").removesuffix("\n").split("\n"), ""]
            self.spans[path] = range(len(self.lines), len(self.lines) + len(lines))
            self.lines += lines
            self.paths += [path] * len(lines)
        self.bare = [line.translate(_FORMATTING) for line in self.lines]
        self.edges = {edge for span in self.spans.values() for edge in (span[0], span[-1])}
        # Blank lines and lone brackets match anywhere, so they are no evidence.
        self.worded = [at for at, line in enumerate(self.lines) if WORD.search(line)]

    def index(self, path: str | None, line: int | None) -> int | None:
        """Return the index of a file's line. A line that the file lacks is the nearest edge."""
        if path is None or line is None or (span := self.spans.get(path)) is None:
            return None
        return span[max(0, min(line, len(span) - 1))]

    def span(self, at: int) -> range:
        return self.spans[self.paths[at]]

    def before(self, at: int, count: int) -> list[int]:
        """Return up to `count` lines with words that precede a line in its file."""
        end, span = bisect.bisect_left(self.worded, at), self.span(at)
        return [each for each in self.worded[max(0, end - count) : end] if each in span]

    def after(self, at: int, count: int) -> list[int]:
        """Return up to `count` lines with words that follow a line in its file."""
        start, span = bisect.bisect_right(self.worded, at), self.span(at)
        return [each for each in self.worded[start : start + count] if each in span]

    def indent(self, at: int) -> int:
        return len(self.lines[at]) - len(self.lines[at].lstrip())

    def opens_block(self, at: int) -> bool:
        return any(self.indent(each) > self.indent(at) for each in self.after(at, 1))

    def heading(self, at: int) -> int:
        """Return the line that opens the block around a line, or else the top edge of its file."""
        if indent := self.indent(at):
            for each in reversed(self.before(at, _HEADING_REACH)):
                if self.indent(each) < indent:
                    return each
        return self.span(at).start

    def opener(self, at: int) -> int | None:
        """Return the `try` or `if` that a line such as `except:` belongs to."""
        if SEQUEL.match(self.lines[at]):
            for each in reversed(self.before(at, _HEADING_REACH)):
                if self.indent(each) <= self.indent(at) and not SEQUEL.match(self.lines[each]):
                    return each
        return None

    def statement(self, at: int) -> range:
        """Return the lines over which the statement around a line is wrapped."""
        first = last = at
        while at - first < _STATEMENT_REACH and self._continues(first - 1):
            first -= 1
        while last - at < _STATEMENT_REACH and self._continues(last):
            last += 1
        return range(first, last + 1)

    def _continues(self, at: int) -> bool:
        if at < 0 or at in self.edges or at + 1 in self.edges:
            return False
        return bool(_OPEN_END.search(self.lines[at]) or _OPEN_START.match(self.lines[at + 1]))

    def is_rare(self, at: int) -> bool:
        """Tell whether a line has enough words to be recognised without its context."""
        is_whole_definition = not self.indent(at) and not self.opens_block(at)
        return self.weight(at) >= (3 if is_whole_definition else MANY_WORDS)

    def weight(self, at: int) -> int:
        """Count the words of a line that could tell it from unrelated code."""
        line = self.lines[at]
        return 0 if IMPORT.match(line) or CLAUSE.match(line) else len(WORD.findall(line))

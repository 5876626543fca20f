"""Count the lines of a text that match the RE2 patterns of a query's `match`."""

import re
from bisect import bisect_left
from collections.abc import Callable

from graft.config import Query
from graft.errors import ConfigError

FindLines = Callable[[bytes], list[int]]  # gives a position in each line that matches

_CLOSE_ENOUGH = 256  # bytes that are quicker to search again than to compare


class Matcher:
    """Searches only the lines in which a text differs from the one before, usually its twin."""

    def __init__(self, query: Query) -> None:
        self._finders = {name: _compile(each, query.lines["match"]) for name, each in query.match}
        self._text = b""
        self._found: dict[str | None, list[int]] = {name: [] for name in self._finders}

    def count(self, text: bytes) -> dict[str | None, int]:
        """Return how many lines match each pattern, by its name."""
        start, end = _differing_lines(self._text, text)
        middle, growth = text[start:end], len(text) - len(self._text)
        for name, find in self._finders.items():
            old = self._found[name]
            self._found[name] = [
                *old[: bisect_left(old, start)],
                *[start + at for at in find(middle)],
                *[at + growth for at in old[bisect_left(old, end - growth) :]],
            ]
        self._text = text
        return {name: len(found) for name, found in self._found.items()}


def _differing_lines(old: bytes, new: bytes) -> tuple[int, int]:
    """Return a range of `new`, such that the lines before it start `old` and those after end it."""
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
    return start, new.find(b"\n", len(new) - same) + 1 or len(new)


def _compile(pattern: str, where: str) -> FindLines:
    import re2

    options = re2.Options()
    options.log_errors, options.never_capture, options.never_nl = False, True, True
    try:
        re2.compile(pattern.encode(), options)
        search = re2.compile(b"(?m)" + pattern.encode(), options).search
    except re2.error as error:
        raise ConfigError(
            f"{where}: bad pattern '{pattern}': {error.args[0].decode(errors='replace')}",
            "Patterns are RE2's, which have no look-around and no back-references.",
        ) from None

    def line_by_line(text: bytes) -> list[int]:
        lines = re.finditer(rb"[^\n]*\n|[^\n]+", text)
        return [line.start() for line in lines if search(line[0].removesuffix(b"\n"))]

    def in_one_pass(text: bytes) -> list[int]:
        found, start = [], 0
        end = len(text) - text.endswith(b"\n")
        while start < len(text) and (match := search(text, start)) and (at := match.start()) <= end:
            found.append(min(at, len(text) - 1))
            start = text.find(b"\n", at) + 1 or len(text)
        return found

    sees_whole_text = re.search(r"\\[AzC]|\(\?[a-zA-Z]*-[a-zA-Z]*m", pattern)
    return line_by_line if sees_whole_text else in_one_pass

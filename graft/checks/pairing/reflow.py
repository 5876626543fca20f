"""Follow a place through code that a formatter laid out anew, by counting the words before it."""

import bisect
import functools
import re
from collections.abc import Hashable, Iterator

from graft.checks.pairing.line_map import LineMap
from graft.checks.pairing.side import SideText
from graft.git.patch import Hunk

# Not the prefix of a string, as in f"", which comes and goes when strings are split or joined.
_WORD = re.compile(r"""\b(?![bfru]{1,2}['"])\w+""", re.IGNORECASE)
_REACH = 50  # how many hunks a diff may have cut one stretch into


class Places:
    """The places on one side that lie in a stretch whose words the other side has too, in order."""

    def __init__(self, side: SideText) -> None:
        self._lines = side.lines
        self._above: dict[int, tuple[int, int]] = {}  # a line -> its stretch, and the words above
        self._starts = functools.lru_cache(1)(self._find_starts)

    def add(self, stretch: int, lines: range) -> None:
        count = 0
        for at in lines:
            self._above[at] = stretch, count
            count += len(_WORD.findall(self._lines[at]))

    def key(self, at: int | None, column: int | None) -> Hashable | None:
        """Identify a place in terms that the other side shares, if it lies in such a stretch."""
        if at is None or at not in self._above:
            return None
        stretch, count = self._above[at]
        return stretch, count + bisect.bisect_left(self._starts(at), (column or 1) - 1)

    def _find_starts(self, at: int) -> list[int]:
        return [match.start() for match in _WORD.finditer(self._lines[at])]


def reflowed(lines: LineMap) -> tuple[Places, Places]:
    """Return the places of the old side and of the new that differ only in layout."""
    old, new = Places(lines.old), Places(lines.new)
    stretches = (each for hunks in lines.hunks for each in _stretches(lines.old, lines.new, hunks))
    for number, stretch in enumerate(stretches):
        old.add(number, stretch.old)
        new.add(number, stretch.new)
    return old, new


def _stretches(old: SideText, new: SideText, hunks: list[Hunk]) -> Iterator[Hunk]:
    """Yield the runs of one file's hunks that leave its words as they were."""
    if hunks and (whole := _stretch(old, new, hunks[0], hunks[-1])):
        yield whole
        return
    growth = [len(_words(new, hunk.new)) - len(_words(old, hunk.old)) for hunk in hunks]
    first = 0
    while first < len(hunks):
        balance = 0
        for last in range(first, min(first + _REACH, len(hunks))):
            balance += growth[last]
            if not balance and (stretch := _stretch(old, new, hunks[first], hunks[last])):
                yield stretch
                first = last
                break
        first += 1


def _stretch(old: SideText, new: SideText, first: Hunk, last: Hunk) -> Hunk | None:
    was, now = range(first.old.start, last.old.stop), range(first.new.start, last.new.stop)
    words = _words(old, was)
    return Hunk(was, now) if words and words == _words(new, now) else None


def _words(side: SideText, lines: range) -> list[str]:
    return _WORD.findall("\n".join(side.lines[lines.start : lines.stop]).lower())

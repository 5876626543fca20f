"""Tell a name that was renamed from one that was replaced by another."""

import functools
import re
from collections import Counter, defaultdict

from graft.checks.pairing.side import WORD, SideText
from graft.git.patch import Patch

_FUNCTION = r"\b(?:def|function|func|fn|fun|lambda)\b"
_KEYWORD = r"\b(?:class|struct|interface|enum|type|let|mut|var|val|const|for|as)\b"
# What may come before a name that is being declared, and what after.
_DECLARATIONS = [
    (re.compile(before), re.compile(after))
    for before, after in (
        (rf"(?s).*(?:{_FUNCTION}|{_KEYWORD})[\s*(]*", ""),
        (rf"(?s).*(?:{_FUNCTION}.*|\bfor\b[\w\s,(]*)[(,][\s*]*", ""),  # a parameter
        (r"[\w\s,.*(\[\]<>]*", r"[\w\s,*)]*:?=(?!=)"),  # the target of an assignment
        (r"\s*(?:self\.)?", r" ?: *\S"),  # with a type
        (r"\s*(?!return\b)\w[\w\s<>]*[\s*]", r";|\(.*\{"),  # after a type
    )
]
_REACH = 300  # characters on either side of a name

Counts = dict[str, dict[int, int]]  # a word -> the number of a hunk -> how many


class Renames:
    def __init__(self, patch: Patch) -> None:
        self._patch = patch
        self.repeats = functools.cache(self._repeats)

    def _repeats(self, old: str, new: str) -> bool:
        """Tell whether the patch puts one name in place of another more than once."""
        lost, gained = self._changes
        hunks = gained.get(new, {})
        return sum(min(count, hunks.get(hunk, 0)) for hunk, count in lost.get(old, {}).items()) > 1

    @functools.cached_property
    def _changes(self) -> tuple[Counts, Counts]:
        patch, number = self._patch, 0
        lost: Counts = defaultdict(dict)
        gained: Counts = defaultdict(dict)
        for path, origin in patch.origins.items():
            if origin is None or b"\0" in (text := patch.new_text(path) or b""):
                continue
            old, new = (patch.old_text(origin) or b"").split(b"\n"), text.split(b"\n")
            for hunk in patch.hunks(path):
                was, now, number = _words(old, hunk.old), _words(new, hunk.new), number + 1
                for counts, words in ((lost, was - now), (gained, now - was)):
                    for word, count in words.items():
                        counts[word][number] = count
        return lost, gained


def _words(lines: list[bytes], numbers: range) -> Counter[str]:
    text = b"\n".join(lines[numbers.start - 1 : numbers.stop - 1])
    return Counter(WORD.findall(text.decode(errors="replace")))


def declares(side: SideText, at: int, name: str) -> bool:
    """Tell whether a line introduces a name, which may then be renamed without any other edit."""
    line, above = side.lines[at], "\n".join(side.lines[side.statement(at).start : at])
    if not (match := re.search(rf"\b{re.escape(name)}\b", line)):
        return False
    start, rest = line[: match.start()][-_REACH:], line[match.end() :][:_REACH]
    return any(
        after.match(rest) and (before.fullmatch(start) or before.fullmatch(above[-_REACH:] + start))
        for before, after in _DECLARATIONS
    )

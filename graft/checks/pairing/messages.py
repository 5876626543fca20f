"""Compare the messages of findings, apart from the details that change while a fault stays."""

import functools
import posixpath
import re
from collections import Counter
from collections.abc import Mapping, Set

from graft.checks.pairing.side import WORD

# A name with its directories or qualifiers, or one sign other than a quotation mark.
_TERM = re.compile(r"[.~]*/?\w+(?:[-./\\]+\w+)*|[^\w\s'\"`]")
_NUMBER = re.compile(r"L?\d[\d.-]*")
# A number that says which thing is meant, and not where it is or how large: "argument 2", `404`.
_IDENTIFYING = re.compile(
    r"(?i)\b(?:arg|argument|param|parameter|operand|item|entry|element|index|number:) #?(\d+)\b"
    r"|[`'\"](\d[\d.]*)[`'\"]"
)
_QUOTED = re.compile(r"""(?<!\w)([`'"])(.*?)\1(?!\w)""")


class Messages:
    def __init__(self, origins: Mapping[str, str | None]) -> None:
        """`origins` has the old path of each changed file, as in `Patch`."""
        paths = [*origins, *filter(None, origins.values())]
        self._extensions = {posixpath.splitext(path)[1] for path in paths} - {""}
        self._renamed = {
            posixpath.basename(origin): posixpath.basename(path)
            for path, origin in origins.items()
            if origin
        }
        self.gist = functools.cache(self._gist)

    def _gist(self, message: str | None) -> str:
        """Return a message without paths and most numbers, and with `a.b.name` cut to `name`."""
        terms = map(self._essence, _TERM.findall(message or ""))
        return " ".join([*terms, *_identifying_numbers(message)])

    def _essence(self, term: str) -> str:
        _, dot, name = term.rpartition(".")
        is_path = "/" in term or dot + name in self._extensions
        return "#" if is_path or _NUMBER.fullmatch(term) else name or term

    def gist_with_names(self, message: str | None, is_old: bool) -> str:
        """Return a message without directories and most numbers, and with files' new names.

        This is for a finding with no line, where a name may be all that tells it from another.
        """
        renamed = self._renamed if is_old else {}
        names = map(posixpath.basename, _TERM.findall(message or ""))
        terms = ("#" if _NUMBER.fullmatch(each) else renamed.get(each, each) for each in names)
        return " ".join([*terms, *_identifying_numbers(message)])


def _identifying_numbers(message: str | None) -> list[str]:
    return ["".join(groups) for groups in _IDENTIFYING.findall(message or "")]


def words_in_phrases(message: str | None) -> set[str]:
    """Return the words that a message quotes as part of a sentence or a piece of code."""
    phrases = (text for _, text in _QUOTED.findall(message or "") if " " in text)
    return set(WORD.findall(" ".join(phrases)))


def edited_words(
    old_gist: str, new_gist: str, old_line: str, new_line: str
) -> tuple[Set[str], Set[str]] | None:
    """Return the words that a message lost and gained, if it quotes them all from its lines."""
    before, after = WORD.findall(old_gist), WORD.findall(new_gist)
    lost = (Counter(before) - Counter(after)).keys()
    gained = (Counter(after) - Counter(before)).keys()
    was, now = set(WORD.findall(old_line)), set(WORD.findall(new_line))
    if not (lost or gained):  # as when "str, expected int" becomes "int, expected str"
        moved = {word for word, other in zip(before, after, strict=True) if word != other}
        return (lost, gained) if moved <= was else None
    # If the name that was quoted is still there, its finding was fixed and this is another.
    swapped = lost and gained and (lost <= now or gained <= was)
    return (lost, gained) if lost <= was and gained <= now and not swapped else None

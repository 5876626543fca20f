"""Compare the messages of findings, apart from the details that change while a fault stays."""

import functools
import posixpath
import re
from collections import Counter
from collections.abc import Mapping

from graft.checks.pairing.side import WORD

# A name with its directories or qualifiers, or one sign other than a quotation mark.
_TERM = re.compile(r"[.~]*/?\w+(?:[-./\\]+\w+)*|[^\w\s'\"`]")
_NUMBER = re.compile(r"L?\d[\d.-]*")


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
        """Return a message without its numbers and paths, and with `a.b.name` cut to `name`."""
        return " ".join(map(self._essence, _TERM.findall(message or "")))

    def _essence(self, term: str) -> str:
        _, dot, name = term.rpartition(".")
        is_path = "/" in term or dot + name in self._extensions
        return "#" if is_path or _NUMBER.fullmatch(term) else name or term

    def gist_with_names(self, message: str | None, is_old: bool) -> str:
        """Return a message without its numbers and directories, and with files' new names.

        This is for a finding with no line, where a name may be all that tells it from another.
        """
        renamed = self._renamed if is_old else {}
        names = map(posixpath.basename, _TERM.findall(message or ""))
        return " ".join(
            "#" if _NUMBER.fullmatch(each) else renamed.get(each, each) for each in names
        )


def follows_edit(old_gist: str, new_gist: str, old_line: str, new_line: str) -> bool:
    """Tell whether two messages differ only in words that they quote from their lines."""
    before, after = Counter(WORD.findall(old_gist)), Counter(WORD.findall(new_gist))
    lost, gained = (before - after).keys(), (after - before).keys()
    was, now = set(WORD.findall(old_line)), set(WORD.findall(new_line))
    # If the name that was quoted is still there, its finding was fixed and this is another.
    swapped = lost and gained and (lost <= now or gained <= was)
    return lost <= was and gained <= now and not swapped

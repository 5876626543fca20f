"""Compare the messages of findings, apart from the details that change while a fault stays."""

import posixpath
import re
from collections import Counter
from collections.abc import Mapping

from graft.checks.pairing.side import WORD

# A name with its directories or qualifiers, or one sign other than a quotation mark.
_TERM = re.compile(r"[.~]*/?\w+(?:[-./\\]+\w+)*|[^\w\s'\"`]")
_NUMBER = re.compile(r"L?\d[\d.-]*")


def gist(message: str | None) -> str:
    """Return a message without its numbers and paths, and with `a.b.name` cut to `name`."""
    return " ".join(
        "#" if "/" in term or _NUMBER.fullmatch(term) else term.rpartition(".")[2]
        for term in _TERM.findall(message or "")
    )


def gist_with_names(message: str | None, renamed: Mapping[str, str]) -> str:
    """Return a message without its numbers and directories, and with files' new base names.

    This is for a finding that has no line, where a name may be all that tells it from another.
    """
    names = map(posixpath.basename, _TERM.findall(message or ""))
    return " ".join("#" if _NUMBER.fullmatch(name) else renamed.get(name, name) for name in names)


def follows_edit(old_gist: str, new_gist: str, old_line: str, new_line: str) -> bool:
    """Tell whether two messages differ only in words that they quote from their lines."""
    before, after = Counter(WORD.findall(old_gist)), Counter(WORD.findall(new_gist))
    lost, gained = (before - after).keys(), (after - before).keys()
    was, now = set(WORD.findall(old_line)), set(WORD.findall(new_line))
    # If the name that was quoted is still there, its finding was fixed and this is another.
    swapped = lost and gained and (lost <= now or gained <= was)
    return lost <= was and gained <= now and not swapped

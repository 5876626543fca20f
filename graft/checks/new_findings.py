"""Tell which findings a change added and which it fixed."""

from collections.abc import Sequence
from typing import NamedTuple

from graft.git.patch import Patch
from graft.parsers.kinds import Finding


class Unpaired(NamedTuple):
    """Positions in the two lists of findings, in ascending order."""

    new: list[int]
    fixed: list[int]


def compare(old: Sequence[Finding], new: Sequence[Finding], patch: Patch) -> Unpaired:
    before, after = set(old), set(new)
    return Unpaired(
        [at for at, each in enumerate(new) if each not in before],
        [at for at, each in enumerate(old) if each not in after],
    )

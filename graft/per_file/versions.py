"""Versions of files, and the steps that lead from one commit's versions to another's.

A version is text that holds all that a file's value depends on, besides its path and the query's
definition. Each measurer spells its own. Versions and steps are stored, so their spelling is part
of the cache's format.
"""

import os
from typing import NamedTuple

# The files whose version differs between two commits, each with its new one, or "" if it is gone.
Step = dict[str, str]
Pair = tuple[str | None, str]  # the commit that a step starts from, if any, and the one it leads to


class FileVersion(NamedTuple):
    path: str
    version: str  # it starts with the blob's id, if the value depends on the content
    commit: str  # one that has this version


def encode(step: Step) -> bytes:
    return os.fsencode("\0".join([*step, *step.values()]))


def decode(stored: bytes) -> Step:
    words = os.fsdecode(stored).split("\0") if stored else []
    return dict(zip(words[: len(words) // 2], words[len(words) // 2 :], strict=True))

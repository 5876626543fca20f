"""The ways in which a path of the working tree can differ from HEAD."""

import contextlib
import enum
import hashlib
import os
import stat
from dataclasses import dataclass
from typing import Literal, NamedTuple

from graft.fastpath import Signature, signature
from graft.system import files

_MAX_HASHED = 32 << 20  # so that a query never has to read gigabytes to find its key


class ChangeKind(enum.Enum):
    STAGED = enum.auto()
    EDITED = enum.auto()  # or deleted
    UNTRACKED = enum.auto()
    HIDDEN = enum.auto()  # edited under assume-unchanged or skip-worktree, where git does not look
    MISSING = enum.auto()  # the checkout lacks the content; `Marker` says why
    UNVERIFIED = enum.auto()  # no edit, yet maybe not the commit's: behind a filter, or `Folded`


# The ways in which a user changes tracked files.
EDITS = (ChangeKind.STAGED, ChangeKind.EDITED, ChangeKind.HIDDEN)


class Marker(enum.Enum):
    """A state with no content to describe. The values are for messages."""

    DELETED = "deleted"
    NESTED_REPOSITORY = "a repository"
    SPARSE = "outside the sparse checkout"
    LFS_POINTER = "an LFS pointer"
    EMPTY_SUBMODULE = "a submodule that is not checked out"


@dataclass(frozen=True)
class Staged:
    """An entry of the index. A staged deletion has the mode 0."""

    mode: int
    id: str
    conflicted: bool = False
    intent_to_add: bool = False


@dataclass(frozen=True)
class Content:
    type: Literal["file", "program", "link"]
    sha256: str


@dataclass(frozen=True)
class Unhashed:
    """A file that is too large to hash, or unreadable. Its signature stands for its content."""

    signature: Signature


class Folded(Unhashed):
    """A file that the disk spells otherwise than the index, or holds for several tracked paths."""


@dataclass(frozen=True)
class SubmoduleHead:
    id: str


State = Marker | Staged | Content | Unhashed | SubmoduleHead


class Change(NamedTuple):
    path: str  # from the repository's root
    kind: ChangeKind
    state: State  # equal for equal content


def state_of(path: str, found: os.stat_result) -> Content | Unhashed:
    if stat.S_ISLNK(found.st_mode):
        return Content("link", hashlib.sha256(os.fsencode(os.readlink(path))).hexdigest())
    if stat.S_ISREG(found.st_mode) and found.st_size <= _MAX_HASHED:
        with contextlib.suppress(OSError):
            executable = found.st_mode & stat.S_IXUSR
            return Content("program" if executable else "file", files.sha256_of(path))
    return Unhashed(signature(found))

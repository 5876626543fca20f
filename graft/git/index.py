"""The index, with the flags and file statuses that pygit2's `IndexEntry` leaves out."""

import os
from typing import Any, NamedTuple

import pygit2
from pygit2.ffi import C, ffi

_ASSUME_UNCHANGED = 0x8000
_STAGE = 0x3000
_INTENT_TO_ADD = 0x2000
_SKIP_WORKTREE = 0x4000


class Index(pygit2.Index):
    _index: Any = ffi.NULL  # or else one that fails to open prints a traceback when collected


class Entry(NamedTuple):
    mode: int
    id: bytes
    size: int
    status: tuple[int, int, int, int]  # as `stamp` gives it
    conflicted: bool
    skipped: bool
    overlooked: bool  # git is told not to look at this file
    intended: bool  # `git add -N`


def entries(index: pygit2.Index) -> dict[str, Entry]:
    found = {}
    library: Any = C
    for position in range(len(index)):
        entry = library.git_index_get_byindex(index._index, position)
        changed, modified, flags = entry.ctime, entry.mtime, entry.flags
        skipped = bool(entry.flags_extended & _SKIP_WORKTREE)
        found[os.fsdecode(ffi.string(entry.path))] = Entry(
            entry.mode,
            ffi.buffer(entry.id.id)[:20],
            entry.file_size,
            (
                changed.seconds * 1_000_000_000 + changed.nanoseconds,
                modified.seconds * 1_000_000_000 + modified.nanoseconds,
                entry.file_size,
                entry.ino,
            ),
            bool(flags & _STAGE),
            skipped,
            skipped or bool(flags & _ASSUME_UNCHANGED),
            bool(entry.flags_extended & _INTENT_TO_ADD),
        )
    return found


def mark_intended(index: pygit2.Index, path: str) -> None:
    library: Any = C
    entry = library.git_index_get_bypath(index._index, os.fsencode(path), 0)
    library_ffi: Any = ffi
    library_ffi.cast("git_index_entry *", entry).flags_extended |= _INTENT_TO_ADD


def stamp(status: os.stat_result) -> tuple[int, int, int, int]:
    """A file's status, cut to the width that the index stores."""
    low = 0xFFFFFFFF
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size & low, status.st_ino & low

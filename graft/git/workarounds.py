"""Everything that relies on what pygit2 and libgit2 do not promise: private API and error text.

Each function says why it is needed. tests/git/test_workarounds.py fails when a library changes.
"""

import os
from typing import Any, NamedTuple, cast

import pygit2
from pygit2.ffi import C, ffi

from graft.fastpath import Signature

# What pygit2 raises for libgit2's errors. Older releases use only the built-in types.
FAILURES = (pygit2.GitError, KeyError, ValueError, OSError)

# The flags of an index entry. Git's extended flags are shifted into the upper half.
ASSUME_UNCHANGED = 0x8000
CONFLICTED = 0x3000
INTENT_TO_ADD = 0x2000 << 16
SKIP_WORKTREE = 0x4000 << 16

# libgit2 has no error codes for these cases. Part of its message -> (cause, remedy).
_UNSUPPORTED = {
    "refstorage": (
        "its refs are in the reftable format, which libgit2 cannot read",
        "Convert them with `git refs migrate --ref-format=files`.",
    ),
    **dict.fromkeys(
        ("sha256", "objectformat"),
        (
            "its objects are named by SHA-256, which libgit2 cannot read",
            "Use a SHA-1 repository; `git fast-export` and `git fast-import` convert one.",
        ),
    ),
    "not owned": (
        "it is owned by another user",
        "If you trust it, run `git config --global --add safe.directory {root}`. "
        "Only exact paths and * count there.",
    ),
    "'link'": (
        "libgit2 cannot read a split index",
        "Run `git config core.splitIndex false && git update-index --no-split-index`.",
    ),
    "'sdir'": (
        "libgit2 cannot read a sparse index",
        "Run `git sparse-checkout reapply --no-sparse-index`.",
    ),
}

_C: Any = C
_ffi: Any = ffi


def message_of(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return str(error.args[0] if len(error.args) == 1 else error).strip()


def unsupported(error: Exception, root: str = "") -> tuple[str, str] | None:
    """Return a cause and a remedy if libgit2 refused a repository or an index that git accepts."""
    for clue, (cause, remedy) in _UNSUPPORTED.items():
        if clue in message_of(error).lower():
            return cause, remedy.format(root=root)
    return None


def is_missing_object(error: Exception) -> bool:
    return isinstance(error, KeyError) or "not found" in message_of(error)


def is_ambiguous_id(error: Exception) -> bool:
    return "ambiguous" in str(error) and "too short" not in str(error)


def raw_path(path: str) -> str:
    """Return a path for pygit2 calls that are declared to take text but insist on UTF-8."""
    return cast(str, os.fsencode(path))


class RawPath(os.PathLike[bytes]):
    """A path for `checkout_tree`, which takes one that is not UTF-8 only in this form."""

    def __init__(self, path: str) -> None:
        self._path = os.fsencode(path)

    def __fspath__(self) -> bytes:
        return self._path


class Index(pygit2.Index):
    _index: Any = ffi.NULL  # without this, one that fails to open prints a traceback when freed


class IndexEntry(NamedTuple):
    mode: int
    id: bytes
    flags: int
    signature: Signature  # of the file when git last read it; size and inode are cut to 32 bits


def index_entries(index: pygit2.Index) -> dict[str, IndexEntry]:
    """Return the entries by path. pygit2's own entries lack the flags and the file signatures."""
    get, string, buffer, handle = _C.git_index_get_byindex, ffi.string, ffi.buffer, index._index
    paths, entries = [], []
    for position in range(len(index)):
        entry = get(handle, position)
        changed, modified = entry.ctime, entry.mtime
        signature = (
            changed.seconds * 1_000_000_000 + changed.nanoseconds,
            modified.seconds * 1_000_000_000 + modified.nanoseconds,
            entry.file_size,
            entry.ino,
        )
        flags = entry.flags & (ASSUME_UNCHANGED | CONFLICTED) | entry.flags_extended << 16
        paths.append(string(entry.path))
        entries.append(IndexEntry(entry.mode, buffer(entry.id.id)[:20], flags, signature))
    return dict(zip(os.fsdecode(b"\0".join(paths)).split("\0"), entries, strict=False))


def mark_intent_to_add(index: pygit2.Index, path: str) -> None:
    """Flag an entry as `git add -N` does. pygit2 cannot set flags."""
    entry = _C.git_index_get_bypath(index._index, os.fsencode(path), 0)
    _ffi.cast("git_index_entry *", entry).flags_extended |= INTENT_TO_ADD >> 16


def add_empty_worktree(
    raw: pygit2.Repository, common_dir: str, name: str, root: str, commit: str
) -> None:
    """Add a worktree without checking out its files, which would hold the GIL for a long time.

    libgit2 adds a worktree only on a branch, and checks that branch out as its last step. With
    the branch deleted first, that step fails at once and leaves the worktree in place.
    """
    branch = raw.references.create(f"refs/heads/{name}", commit)
    raw.references.delete(branch.name)
    try:
        raw.add_worktree(name, root, branch)
    except FAILURES:
        if not os.path.exists(f"{common_dir}/worktrees/{name}/HEAD"):
            raise

"""Tell whether a tracked file of the working tree differs from its entry in the index.

libgit2 hashes a file as `git add` would, except that it lacks LFS, filter drivers and other
encodings, and knows only the first `$Id` of a file. Such files are found by their attributes.
"""

import contextlib
import os
import re
import stat
from collections.abc import Callable, Iterable

import pygit2

from graft.errors import RepositoryError
from graft.git import lfs, settings, workarounds
from graft.git.checkout.conversion import encode_as, is_recoded
from graft.git.patterns import git_pattern
from graft.git.repository import Repository
from graft.git.status.changes import Change, ChangeKind, Marker, state_of
from graft.git.status.index import Index
from graft.git.workarounds import CONFLICTED, FAILURES, SKIP_WORKTREE, IndexEntry
from graft.system import files

_SECOND = 1_000_000_000
_TYPE_AND_X = 0o170100  # the bits of a mode that git records
_32_BITS = 0xFFFFFFFF
_LFS = "LFS"
_ATTRIBUTES = ("filter", "working-tree-encoding", "ident")


def deletion(path: str, entry: IndexEntry) -> Change:
    """Return the change for an entry that has no file in the working tree."""
    if entry.extended_flags & SKIP_WORKTREE:
        return Change(path, ChangeKind.MISSING, Marker.SPARSE)
    return Change(path, _kind_of_edit(entry), Marker.DELETED)


def _kind_of_edit(entry: IndexEntry) -> ChangeKind:
    hidden = entry.flags & workarounds.ASSUME_UNCHANGED or entry.extended_flags & SKIP_WORKTREE
    return ChangeKind.HIDDEN if hidden else ChangeKind.EDITED


class FileComparer:
    """Tell whether a tracked file differs from its index entry, reading it only if need be."""

    def __init__(self, repository: Repository, index: Index) -> None:
        self._raw, self._root, self._indexed_at = repository.raw, repository.root, index.written_at
        self._file_modes = repository.enabled("core.fileMode", True)
        self._symlinks = repository.enabled("core.symlinks", True)
        rules = (settings.read_rules(f"{self._root}/{path}") for path in index.attribute_files)
        self._filters = _Filters(repository, rules)

    def change(self, path: str, entry: IndexEntry, found: os.stat_result) -> Change | None:
        ctime, ctime_ns, mtime, mtime_ns, inode, mode, size, _, flags, _ = entry
        # Whether git saw this very file. One as new as the index may have changed since.
        untouched = (
            found.st_ctime_ns == ctime * _SECOND + ctime_ns < self._indexed_at
            and found.st_mtime_ns == mtime * _SECOND + mtime_ns < self._indexed_at
            and found.st_size & _32_BITS == size
            and found.st_ino & _32_BITS == inode
        )
        same_mode = not (mode ^ found.st_mode) & _TYPE_AND_X or self._same_mode(mode, found.st_mode)
        conversion = self._filters.conversion(path) if stat.S_ISREG(found.st_mode) else None
        if flags & CONFLICTED or not same_mode:
            kind = ChangeKind.EDITED
        elif conversion == _LFS and (pointer := lfs.read_pointer(self._full(path))):
            if pointer == lfs.parse_pointer(self._blob(entry)):
                return Change(path, ChangeKind.MISSING, Marker.LFS_POINTER)
            kind = ChangeKind.EDITED
        elif untouched or self._same_content(path, entry, found, conversion):
            return None
        else:
            kind = ChangeKind.EDITED if conversion in (None, _LFS) else ChangeKind.UNVERIFIED
        if kind is ChangeKind.EDITED:
            kind = _kind_of_edit(entry)
        return Change(path, kind, state_of(self._full(path), found))

    def _same_mode(self, indexed: int, found: int) -> bool:
        if stat.S_ISLNK(indexed):
            return stat.S_ISLNK(found) or (stat.S_ISREG(found) and not self._symlinks)
        return stat.S_ISREG(found) and not (self._file_modes and (indexed ^ found) & stat.S_IXUSR)

    def _same_content(
        self, path: str, entry: IndexEntry, found: os.stat_result, conversion: str | None
    ) -> bool:
        full, size = self._full(path), found.st_size
        if conversion and conversion != _LFS:
            encoding = conversion.removeprefix("working-tree-encoding=")
            expected = encode_as(self._blob(entry), encoding)
            return bool(expected and len(expected) == size and expected == files.read(full, size))
        try:
            if stat.S_ISLNK(found.st_mode):
                return pygit2.hash(os.fsencode(os.readlink(full))).raw == entry.id
            if conversion and (pointer := lfs.parse_pointer(self._blob(entry))):
                return pointer.stands_for(full)
            if entry.size not in (0, size & _32_BITS):
                return False  # git says so too, even if only the line endings differ
            return self._raw.hashfile(full).raw == entry.id or pygit2.hashfile(full).raw == entry.id
        except FAILURES:
            return False

    def _full(self, path: str) -> str:
        return f"{self._root}/{path}"

    def _blob(self, entry: IndexEntry) -> bytes:
        return self._raw[pygit2.Oid(raw=entry.id)].read_raw()


class _Filters:
    def __init__(self, repository: Repository, rules: Iterable[bytes]) -> None:
        """`rules` are the contents of the tree's .gitattributes files."""
        self._repository = repository
        text = b"\n".join([*map(settings.read_rules, settings.attribute_files(repository)), *rules])
        self._may_have = {
            name: _prefilter(lines)
            for name in _ATTRIBUTES
            if (lines := re.findall(rb"(?m)^.*\s%s\b" % name.encode(), text))
        }
        self._miscased = None
        if pygit2.LIBGIT2_VER < (1, 9, 1) and repository.enabled("core.ignoreCase", False):
            self._miscased = _matched_only_in_another_case(text)

    def _attribute(self, path: str, name: str) -> object:
        """Return a path's attribute. libgit2 is slow, so it is asked only if a rule may match."""
        if name not in self._may_have or not self._may_have[name](path):
            return None
        return self._repository.raw.get_attr(os.fsencode(path), name)

    def conversion(self, path: str) -> str | None:
        """Return `_LFS`, a description of another conversion that only git applies, or None."""
        if self._miscased and (pattern := self._miscased(path)):
            raise RepositoryError(
                f"git applies the attributes of '{pattern}' to {path}, since core.ignoreCase is "
                f"set, but libgit2 {pygit2.LIBGIT2_VERSION} does not",
                "Upgrade to libgit2 1.9.1, or write the pattern for both cases, as in *.[bB]at.",
            )
        if not self._may_have:
            return None
        raw, driver = self._repository.raw, self._attribute(path, "filter")
        if driver == "lfs":
            return _LFS
        if isinstance(driver, str) and any(
            self._repository.setting(f"filter.{driver}.{step}")
            for step in ("smudge", "clean", "process")
        ):
            return f"the filter '{driver}'"
        encoding, ident = (self._attribute(path, name) for name in _ATTRIBUTES[1:])
        if not (isinstance(encoding, str) or ident) or path not in raw.index:
            return None
        content = raw[raw.index[path].id].read_raw()
        if ident and not _at_most_one_ident(content):
            return "ident to more than one $Id"
        recoded = isinstance(encoding, str) and is_recoded(content, encoding)
        return f"working-tree-encoding={encoding}" if recoded else None


def _at_most_one_ident(content: bytes) -> bool:
    """Return whether libgit2, which expands only the first `$Id`, does what git would."""
    starts = [match.start() for match in re.finditer(rb"\$Id(:[^$\n]*)?\$", content)]
    return b"$Id" not in content or starts == [content.index(b"$Id")]


def _matched_only_in_another_case(rules: bytes) -> Callable[[str], str | None]:
    """Return a search for the converting pattern that a path matches only if case is ignored."""
    converting = rb"(?m)^\s*([^#\s]\S*)[ \t].*\b(?:text|eol|crlf|binary|filter|ident|encoding)"
    compiled = {}
    for pattern in map(os.fsdecode, re.findall(converting, rules)):
        with contextlib.suppress(ValueError):
            exact = re.compile(git_pattern(f"**/{pattern.lstrip('/')}"), re.DOTALL)
            compiled[pattern] = exact, re.compile(exact.pattern, re.DOTALL | re.I | re.ASCII)

    def find(path: str) -> str | None:
        for pattern, (exact, folded) in compiled.items():
            if folded.fullmatch(path) and not exact.fullmatch(path):
                return pattern
        return None

    return find


def _prefilter(lines: Iterable[bytes]) -> Callable[[str], bool]:
    """Return a quick test that accepts every path that these rules match, and few others."""
    texts = {_required_text(line.split()[0]) for line in lines}
    search = re.compile("|".join(map(re.escape, texts)), re.IGNORECASE).search
    return lambda path: bool(search(path))


def _required_text(pattern: bytes) -> str:
    """Return text that occurs in every path that the pattern matches."""
    if not pattern.isascii() or re.search(rb'^!|["\\\[]', pattern):
        return ""
    return max(re.split(r"[*?]", pattern.decode()), key=len).strip("/")

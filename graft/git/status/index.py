"""Read the index, and compare it with HEAD and with single files of the working tree."""

import os
import stat
from typing import NamedTuple

import pygit2
from pygit2.enums import FileMode

from graft.errors import RepositoryError
from graft.fastpath import dependencies
from graft.git import lfs, settings, workarounds
from graft.git.checkout import attributes
from graft.git.checkout.conversion import encode_as
from graft.git.repository import Repository
from graft.git.status import filters
from graft.git.status.changes import Change, Kind, Marker, Staged, state_of
from graft.git.workarounds import CONFLICTED, FAILURES, SKIP_WORKTREE, IndexEntry
from graft.system import files

SUBMODULE = int(FileMode.COMMIT)
_SECOND = 1_000_000_000
_TYPE_AND_X = 0o170100  # the bits of a mode that git records
_32_BITS = 0xFFFFFFFF


def hook_index(repository: Repository) -> str | None:
    """Return the index of the commit being made, if git gave a hook one besides the usual."""
    if not (named := dependencies.getenv("GIT_INDEX_FILE")):
        return None
    path = os.path.realpath(os.path.join(repository.root or "", named))
    ours = os.path.dirname(path) == repository.git_dir
    return path if ours and path != f"{repository.git_dir}/index" else None


def locate(repository: Repository) -> str:
    """Return the path of the index that counts, and depend on that file."""
    dependencies.track(path := hook_index(repository) or f"{repository.git_dir}/index")
    return path


class Index(NamedTuple):
    """What a scan needs of the index, in plain values that `marshal` can save."""

    written_at: int
    directories: dict[str, dict[str, bytes]]  # packed entries by directory; the root is ""
    attribute_files: list[str]
    staged: list[tuple[str, int, str, bool, bool]]  # a path, then the fields of `Staged`
    staged_submodules: set[str]

    def entries(self, directory: str) -> dict[str, IndexEntry]:
        return workarounds.unpack_entries(self.directories.get(directory, {}))

    def staged_changes(self) -> list[Change]:
        return [Change(each[0], Kind.STAGED, Staged(*each[1:])) for each in self.staged]


def read(repository: Repository, file: str, commit: str) -> Index:
    """Read an index file, and compare it with a commit."""
    written_at = os.stat(file).st_mtime_ns if os.path.exists(file) else 0
    try:
        raw = workarounds.Index(file)
    except FAILURES as error:
        cause = f"the index cannot be read: {workarounds.message_of(error)}"
        raise RepositoryError(*workarounds.unsupported(error) or [cause]) from None
    packed = workarounds.packed_entries(raw)
    likely = [path for path in packed if path[-1] in "sS"]  # much quicker than a call for each
    index = Index(written_at, {}, list(filter(attributes.is_attribute_file, likely)), [], set())
    for path, content in packed.items():
        directory = parent = path.rpartition("/")[0]
        while parent not in index.directories:
            index.directories[parent] = {}
            parent = parent.rpartition("/")[0]
        index.directories[directory][path] = content
    for delta in repository.commit(commit).tree.diff_to_index(raw).deltas:
        path, new = os.fsdecode(delta.new_file.raw_path), delta.new_file
        entry = workarounds.unpack_entries({path: packed[path]})[path] if path in packed else None
        if entry and entry.flags & CONFLICTED:  # the diff calls it deleted, so take one side
            index.staged.append((path, entry.mode, entry.id.hex(), True, False))
        else:
            intent_to_add = bool(entry and entry.extended_flags & workarounds.INTENT_TO_ADD)
            index.staged.append((path, int(new.mode), str(new.id), False, intent_to_add))
        if SUBMODULE in (delta.old_file.mode, new.mode):
            index.staged_submodules.add(path)
    return index


def deletion(path: str, entry: IndexEntry) -> Change:
    """Return the change for an entry that has no file in the working tree."""
    if entry.extended_flags & SKIP_WORKTREE:
        return Change(path, Kind.MISSING, Marker.SPARSE)
    return Change(path, _kind_of_edit(entry), Marker.DELETED)


def _kind_of_edit(entry: IndexEntry) -> Kind:
    hidden = entry.flags & workarounds.ASSUME_UNCHANGED or entry.extended_flags & SKIP_WORKTREE
    return Kind.HIDDEN if hidden else Kind.EDITED


class FileComparer:
    """Tell whether a tracked file differs from its index entry, reading it only if need be."""

    def __init__(self, repository: Repository, index: Index) -> None:
        self._raw, self._root, self._indexed_at = repository.raw, repository.root, index.written_at
        self._file_modes = repository.enabled("core.fileMode", True)
        self._symlinks = repository.enabled("core.symlinks", True)
        rules = (settings.read_rules(f"{self._root}/{path}") for path in index.attribute_files)
        self._filters = filters.Filters(repository, rules)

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
            kind = Kind.EDITED
        elif conversion == filters.LFS and (pointer := lfs.read_pointer(self._full(path))):
            if pointer == lfs.parse_pointer(self._blob(entry)):
                return Change(path, Kind.MISSING, Marker.LFS_POINTER)
            kind = Kind.EDITED
        elif untouched or self._same_content(path, entry, found, conversion):
            return None
        else:
            kind = Kind.EDITED if conversion in (None, filters.LFS) else Kind.UNVERIFIED
        if kind is Kind.EDITED:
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
        if conversion and conversion != filters.LFS:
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

"""Read the index, and compare it with HEAD and with single files of the working tree."""

import os
import stat

import pygit2
from pygit2.enums import FileMode

from graft.errors import RepositoryError
from graft.fastpath import dependencies
from graft.git import attributes, filters, settings, workarounds
from graft.git.changes import Change, Kind, Marker, Staged, state_of
from graft.git.repository import Repository
from graft.git.workarounds import CONFLICTED, FAILURES, SKIP_WORKTREE, IndexEntry
from graft.system import files

SUBMODULE = int(FileMode.COMMIT)
_HIDDEN = SKIP_WORKTREE | workarounds.ASSUME_UNCHANGED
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


class Index:
    """The entries of the index by directory, and the changes staged since a commit."""

    def __init__(self, repository: Repository, file: str, commit: str) -> None:
        self.written_at = os.stat(file).st_mtime_ns if os.path.exists(file) else 0
        try:
            index = workarounds.Index(file)
        except FAILURES as error:
            cause = f"the index cannot be read: {workarounds.message_of(error)}"
            raise RepositoryError(*workarounds.unsupported(error) or [cause]) from None
        entries = workarounds.index_entries(index)
        self.attribute_files = list(filter(attributes.is_attribute_file, entries))
        self.submodules = {path for path, entry in entries.items() if entry.mode == SUBMODULE}
        self.directories: dict[str, dict[str, IndexEntry]] = {}  # the root is ""
        for path, entry in entries.items():
            if (directory := path.rpartition("/")[0]) not in self.directories:
                self._add_directory(directory)
            self.directories[directory][path] = entry
        self.staged: list[Change] = []
        for delta in repository.commit(commit).tree.diff_to_index(index).deltas:
            path = os.fsdecode(delta.new_file.raw_path)
            self.staged.append(Change(path, Kind.STAGED, _staged(delta, entries.get(path))))
            if delta.old_file.mode == SUBMODULE:
                self.submodules.add(path)

    def _add_directory(self, directory: str) -> None:
        while directory not in self.directories:
            self.directories[directory] = {}
            directory = directory.rpartition("/")[0]


def _staged(delta: pygit2.DiffDelta, entry: IndexEntry | None) -> Staged:
    if entry and entry.flags & CONFLICTED:  # the diff calls it deleted, so take one side
        return Staged(entry.mode, entry.id.hex(), conflicted=True)
    intent_to_add = bool(entry and entry.flags & workarounds.INTENT_TO_ADD)
    return Staged(int(delta.new_file.mode), str(delta.new_file.id), intent_to_add=intent_to_add)


def deletion(path: str, entry: IndexEntry) -> Change:
    """Return the change for an entry that has no file in the working tree."""
    if entry.flags & SKIP_WORKTREE:
        return Change(path, Kind.MISSING, Marker.SPARSE)
    return Change(path, Kind.HIDDEN if entry.flags & _HIDDEN else Kind.EDITED, Marker.DELETED)


class FileComparer:
    """Tell whether a tracked file differs from its index entry, reading it only if need be."""

    def __init__(self, repository: Repository, index: Index) -> None:
        self._raw, self._root, self._indexed_at = repository.raw, repository.root, index.written_at
        self._file_modes = repository.enabled("core.fileMode", True)
        self._symlinks = repository.enabled("core.symlinks", True)
        rules = (settings.read_rules(f"{self._root}/{path}") for path in index.attribute_files)
        self._filters = filters.Filters(repository, rules)

    def change(self, path: str, entry: IndexEntry, found: os.stat_result) -> Change | None:
        conversion = self._filters.conversion(path) if stat.S_ISREG(found.st_mode) else None
        if entry.flags & CONFLICTED or not self._same_mode(entry.mode, found.st_mode):
            kind = Kind.EDITED
        elif conversion == filters.LFS and (pointer := filters.read_pointer(self._full(path))):
            if pointer == filters.parse_pointer(self._blob(entry)):
                return Change(path, Kind.MISSING, Marker.LFS_POINTER)
            kind = Kind.EDITED
        elif self._untouched(entry, found) or self._same_content(path, entry, found, conversion):
            return None
        else:
            kind = Kind.EDITED if conversion in (None, filters.LFS) else Kind.UNVERIFIED
        if entry.flags & _HIDDEN and kind is Kind.EDITED:
            kind = Kind.HIDDEN
        return Change(path, kind, state_of(self._full(path), found))

    def _untouched(self, entry: IndexEntry, found: os.stat_result) -> bool:
        """Return whether git saw this very file. One as new as the index may have changed since."""
        changed, modified, size, inode = entry.signature
        return (
            found.st_ctime_ns == changed < self._indexed_at
            and found.st_mtime_ns == modified < self._indexed_at
            and found.st_size & _32_BITS == size
            and found.st_ino & _32_BITS == inode
        )

    def _same_mode(self, indexed: int, found: int) -> bool:
        if stat.S_ISLNK(indexed):
            return stat.S_ISLNK(found) or (stat.S_ISREG(found) and not self._symlinks)
        return stat.S_ISREG(found) and not (self._file_modes and (indexed ^ found) & stat.S_IXUSR)

    def _same_content(
        self, path: str, entry: IndexEntry, found: os.stat_result, conversion: str | None
    ) -> bool:
        full, size = self._full(path), found.st_size
        if conversion not in (None, filters.LFS):
            expected = filters.encode_as(self._blob(entry), conversion or "")
            return bool(expected and len(expected) == size and expected == files.read(full, size))
        try:
            if stat.S_ISLNK(found.st_mode):
                return pygit2.hash(os.fsencode(os.readlink(full))).raw == entry.id
            if conversion and (pointer := filters.parse_pointer(self._blob(entry))):
                return pointer.size == size and pointer.sha256 == filters.sha256_of(full)
            if entry.signature[2] not in (0, size & _32_BITS):
                return False  # git says so too, even if only the line endings differ
            return self._raw.hashfile(full).raw == entry.id or pygit2.hashfile(full).raw == entry.id
        except FAILURES:
            return False

    def _full(self, path: str) -> str:
        return f"{self._root}/{path}"

    def _blob(self, entry: IndexEntry) -> bytes:
        return self._raw[pygit2.Oid(raw=entry.id)].read_raw()

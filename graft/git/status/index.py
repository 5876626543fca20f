"""Read the index, and compare it with HEAD."""

import os
from typing import NamedTuple

import pygit2
from pygit2.enums import FileMode

from graft.errors import RepositoryError
from graft.fastpath import dependencies
from graft.git import workarounds
from graft.git.checkout.attribute_rules import is_attribute_file
from graft.git.repository import Repository
from graft.git.status.changes import Change, ChangeKind, Staged
from graft.git.workarounds import CONFLICTED, FAILURES, IndexEntry

SUBMODULE = int(FileMode.COMMIT)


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
    staged_files: set[str]  # a path is in both if a file and a submodule have changed places

    def entries(self, directory: str) -> dict[str, IndexEntry]:
        return workarounds.unpack_entries(self.directories.get(directory, {}))

    def staged_changes(self) -> list[Change]:
        return [Change(each[0], ChangeKind.STAGED, Staged(*each[1:])) for each in self.staged]


def open_index(file: str) -> pygit2.Index:
    try:
        return workarounds.IndexFile(file)
    except FAILURES as error:
        cause = f"the index cannot be read: {workarounds.message_of(error)}"
        raise RepositoryError(*workarounds.unsupported(error) or [cause]) from None


def read(repository: Repository, file: str, commit: str) -> Index:
    """Read an index file, and compare it with a commit."""
    written_at = os.stat(file).st_mtime_ns if os.path.exists(file) else 0
    raw = open_index(file)
    packed = workarounds.packed_entries(raw)
    likely = [path for path in packed if path[-1] in "sS"]  # much quicker than a call for each
    index = Index(written_at, {}, list(filter(is_attribute_file, likely)), [], set(), set())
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
        else:
            index.staged_files.add(path)
    return index

"""How a working tree differs from HEAD.

pygit2's own status trusts too much for a cache (assume-unchanged, core.trustctime, dropped `!`
rules) and too little (sparse checkouts, LFS). So this walks the tree once, with pygit2 reading the
index, the rules and the objects. The same walk yields the signatures that a receipt needs.
"""

from __future__ import annotations

import contextlib
import enum
import hashlib
import os
import stat
import unicodedata
from dataclasses import dataclass, field
from typing import NamedTuple

import pygit2
from pygit2.enums import FileMode

from graft.errors import RepositoryError
from graft.fastpath import Signature, signature
from graft.fastpath.witness import NOBODY, Witness, settled
from graft.git import attributes, filters, index, settings
from graft.git.ignores import Ignores
from graft.git.repository import FAILURES, Repository, reason
from graft.system import files

# A larger file that differs is known by its status, so that asking never means reading gigabytes.
_HASHED_UP_TO = 32 << 20


class Kind(enum.StrEnum):
    STAGED = "staged"
    EDITED = "edited"  # or deleted
    UNTRACKED = "untracked"
    UNSEEN = "unseen"  # edited where git is told not to look
    MISSING = "missing"  # sparse, an empty submodule, an LFS pointer
    UNVERIFIED = "unverified"  # touched, and only a filter driver could tell if it changed


class Change(NamedTuple):
    path: str
    kind: Kind
    state: str  # equal for equal content


@dataclass
class TreeState:
    commit: str
    changes: list[Change] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)  # directories end with a slash
    submodules: set[str] = field(default_factory=set)
    signatures: dict[str, Signature] = field(default_factory=dict)  # of files that are not ignored
    unknown: RepositoryError | None = None  # why the differences cannot be told

    def paths(self, *kinds: Kind) -> list[str]:
        return sorted({change.path for change in self.changes if change.kind in kinds})


def hook_index(repository: Repository, witness: Witness = NOBODY) -> str | None:
    """The index of the commit being made, where a hook is given one apart from the usual."""
    named = witness.variable("GIT_INDEX_FILE")
    if not named:
        return None
    path = os.path.realpath(os.path.join(repository.root or "", named))
    ours = os.path.dirname(path) == repository.git_dir
    return path if ours and path != f"{repository.git_dir}/index" else None


def scan(repository: Repository, witness: Witness = NOBODY) -> TreeState:
    settings.witness_all(repository, witness)
    repository = repository.reopen()  # libgit2 caches rules by size and mtime
    state = TreeState(repository.resolve("HEAD", witness))
    try:
        with repository.reading("compare the working tree with HEAD"):
            _Walk(repository, state, witness).run()
    except RepositoryError as error:
        witness.doubt()
        state.unknown = error
    state.changes.sort()
    return state


def describe(path: str, status: os.stat_result) -> str:
    """The `state` of what is at `path`."""
    if stat.S_ISLNK(status.st_mode):
        return "link " + hashlib.sha256(os.fsencode(os.readlink(path))).hexdigest()
    if stat.S_ISREG(status.st_mode) and status.st_size <= _HASHED_UP_TO:
        with contextlib.suppress(OSError):
            kind = "program" if status.st_mode & stat.S_IXUSR else "file"
            return f"{kind} {filters.sha256_of(path)}"
    return f"status {signature(status)}"


class _Walk:
    def __init__(self, repository: Repository, state: TreeState, witness: Witness) -> None:
        self.repository, self.state, self.witness = repository, state, witness
        self.root = repository.root or ""
        self.watched: dict[str, Signature] = {}
        self.ignores = Ignores(repository)
        self.file_modes = repository.enabled("core.fileMode", True)
        self.symlinks = repository.enabled("core.symlinks", True)
        self.precompose = repository.enabled("core.precomposeUnicode", False)

        path = hook_index(repository, witness) or f"{repository.git_dir}/index"
        witness.file(path)
        self.indexed_at = os.stat(path).st_mtime_ns if os.path.exists(path) else 0
        self.index = _open_index(path)
        self.unmet = index.entries(self.index)
        self.directories = {path.rpartition("/")[0] for path in self.unmet}
        for directory in list(self.directories):
            while (directory := directory.rpartition("/")[0]) not in self.directories:
                self.directories.add(directory)
        rules = (f"{self.root}/{path}" for path in self.unmet if attributes.is_rules(path))
        self.filters = filters.Filters(repository, map(settings.read, rules))

    def run(self) -> None:
        tree = self.repository.commit(self.state.commit).tree
        for delta in tree.diff_to_index(self.index).deltas:
            new = delta.new_file
            entry = self.unmet.get(path := os.fsdecode(new.raw_path))
            state = f"{new.mode:o} {new.id}"
            if entry and entry.conflicted:  # the diff calls it deleted; one side stands in
                state = f"{entry.mode:o} {entry.id.hex()} conflicted"
            elif entry and entry.intended:
                state += " intended"
            self.note(path, Kind.STAGED, state)
            if FileMode.COMMIT in (delta.old_file.mode, new.mode):
                self.state.submodules.add(path)
        pending = [""]
        while pending:
            self.visit(pending.pop(), pending)
        for path, entry in self.unmet.items():
            if entry.mode == FileMode.COMMIT:
                self.state.submodules.add(path)
            if entry.skipped:
                self.note(path, Kind.MISSING, "outside the sparse checkout")
            else:
                self.note(path, Kind.UNSEEN if entry.overlooked else Kind.EDITED, "deleted")
        self.witness.tree(self.root, self.watched)

    def note(self, path: str, kind: Kind, state: str) -> None:
        self.state.changes.append(Change(path, kind, state))

    def look(self, path: str) -> os.stat_result | None:
        status, sure = settled(os.lstat, f"{self.root}/{path}")
        if status is None or not sure:
            self.witness.doubt()
        if status is not None:
            self.watched[path or "."] = signature(status)
        return status

    def visit(self, directory: str, pending: list[str]) -> None:
        self.look(directory)
        prefix = directory and directory + "/"
        try:
            listing = list(os.scandir(f"{self.root}/{directory}"))
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return
        for item in listing:
            name = item.name
            path = prefix + (unicodedata.normalize("NFC", name) if self.precompose else name)
            is_directory = item.is_dir(follow_symlinks=False)
            entry = self.unmet.get(path)
            if entry is not None and is_directory == (entry.mode == FileMode.COMMIT):
                if is_directory:
                    self.submodule(path, self.unmet.pop(path), pending)
                elif status := self.look(path):
                    self.state.signatures[path] = self.watched[path]
                    self.tracked(path, self.unmet.pop(path), status)
            elif name == ".git":
                if directory and directory not in self.directories:
                    self.note(path, Kind.UNTRACKED, "repository")
            elif is_directory and path in self.directories:
                pending.append(path)
            elif (spelled := f"{path}/" if is_directory else path) in self.ignores:
                self.state.ignored.append(spelled)
                if name in (".gitignore", ".gitattributes"):
                    self.look(path)
            elif is_directory:
                pending.append(path)
            elif (item.is_symlink() or item.is_file()) and (status := self.look(path)):
                self.state.signatures[path] = self.watched[path]
                self.note(path, Kind.UNTRACKED, describe(item.path, status))

    def tracked(self, path: str, entry: index.Entry, status: os.stat_result) -> None:
        full = f"{self.root}/{path}"
        conversion = self.filters.of(path) if stat.S_ISREG(status.st_mode) else None
        if entry.conflicted or not self.same_mode(entry.mode, status.st_mode):
            kind = Kind.EDITED
        elif conversion == filters.LFS and (wanted := filters.pointer_in(full)):
            if wanted == filters.pointer(self.blob(entry)):
                self.note(path, Kind.MISSING, "an LFS pointer")
                return
            kind = Kind.EDITED
        elif index.stamp(status) == entry.status and max(entry.status[:2]) < self.indexed_at:
            return
        elif conversion and conversion != filters.LFS:
            expected = filters.in_code_page(self.blob(entry), conversion)
            if (
                expected
                and len(expected) == status.st_size
                and expected == files.read(full, 1 << 40)
            ):
                return
            kind = Kind.UNVERIFIED
        elif self.same_content(full, entry, status, lfs=bool(conversion)):
            return
        else:
            kind = Kind.EDITED
        if entry.overlooked and kind is Kind.EDITED:
            kind = Kind.UNSEEN
        self.note(path, kind, describe(full, status))

    def same_mode(self, indexed: int, found: int) -> bool:
        if indexed == FileMode.LINK:
            return stat.S_ISLNK(found) or (stat.S_ISREG(found) and not self.symlinks)
        return stat.S_ISREG(found) and not (self.file_modes and (indexed ^ found) & stat.S_IXUSR)

    def same_content(
        self, full: str, entry: index.Entry, status: os.stat_result, lfs: bool
    ) -> bool:
        try:
            if stat.S_ISLNK(status.st_mode):
                return pygit2.hash(os.fsencode(os.readlink(full))).raw == entry.id
            if lfs and (wanted := filters.pointer(self.blob(entry))):
                return wanted[1] == status.st_size and wanted[0] == filters.sha256_of(full)
            if entry.size not in (0, index.stamp(status)[2]):
                return False  # as for git, even if only the line endings differ
            if self.repository.raw.hashfile(full).raw == entry.id:
                return True
            return pygit2.hashfile(full).raw == entry.id
        except FAILURES:
            return False

    def blob(self, entry: index.Entry) -> bytes:
        return self.repository.raw[pygit2.Oid(raw=entry.id)].read_raw()

    def submodule(self, path: str, entry: index.Entry, pending: list[str]) -> None:
        full = f"{self.root}/{path}"
        self.state.submodules.add(path)
        if not os.path.lexists(f"{full}/.git"):
            self.note(path, Kind.MISSING, "a submodule that is not checked out")
            pending.append(path)
            return
        module = Repository.discover(full, self.witness)
        if module.root != full:
            raise RepositoryError(f"the submodule at {path} has a broken .git")
        inner = scan(module, self.witness)
        if inner.unknown:
            raise inner.unknown
        if inner.commit != entry.id.hex():
            self.note(path, Kind.EDITED, f"commit {inner.commit}")
        for change in inner.changes:
            self.note(f"{path}/{change.path}", change.kind, change.state)
        self.state.submodules.update(f"{path}/{each}" for each in inner.submodules)
        self.state.ignored += (f"{path}/{each}" for each in inner.ignored)
        self.state.signatures.update({f"{path}/{k}": v for k, v in inner.signatures.items()})


def _open_index(path: str) -> pygit2.Index:
    try:
        return index.Index(path)
    except FAILURES as error:
        cause, remedy = f"the index cannot be read: {reason(error)}", ""
    if "'link'" in cause:
        cause = "libgit2 cannot read a split index"
        remedy = "Run `git config core.splitIndex false && git update-index --no-split-index`."
    elif "'sdir'" in cause:
        cause = "libgit2 cannot read a sparse index"
        remedy = "Run `git sparse-checkout reapply --no-sparse-index`."
    raise RepositoryError(cause, remedy)

"""Keep exactly one commit's files in a worktree, whatever was done to it before."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import pygit2
from pygit2.enums import FileMode

from graft.errors import GraftError, RepositoryError
from graft.git import workarounds
from graft.git.checkout import scratch, submodules
from graft.git.checkout.cleaning import Manifest, Unusable, wait_for_clock_tick
from graft.git.checkout.commit_files import CommitFiles
from graft.git.checkout.conversion import LINE_ENDINGS
from graft.git.checkout.folding import Spellings
from graft.git.checkout.mtimes import Mtimes
from graft.git.checkout.private_repository import PrivateRepository
from graft.git.checkout.writer import TreeFile, Writer
from graft.git.repository import Repository
from graft.system import files


class Shared(NamedTuple):
    """What a checkout shares with the checkouts of its submodules."""

    source: Repository  # the user's
    scratch: str
    root: str
    mtimes: Mtimes
    with_submodules: bool = True


class Checkout:
    def __init__(
        self,
        shared: Shared,
        commit: str,
        store: Repository,
        prefix: str = "",
        keep: Collection[str] = (),
    ) -> None:
        """Add a worktree with the files of `commit`, whose objects are in `store`.

        `prefix` is a submodule's path with a final slash; `keep` are untracked paths that may stay.
        """
        self.root = root = os.path.normpath(f"{shared.root}/{prefix}")
        self.commit, self.mtimes, self.scratch = commit, shared.mtimes, shared.scratch
        self._shared, self._prefix, self._keep = shared, prefix, keep
        self._private = PrivateRepository(store, commit, root, shared.scratch)
        if self.repository.root != root:
            raise RepositoryError(f"the temporary worktree points to {self.repository.root}")
        self._manifest = Manifest(root, self.repository.git_dir, keep)
        self._tree = self.repository.commit(commit).tree
        self._incomplete: dict[str, str] = {}
        self._missing: dict[str, str] = {}
        self._reusable = True
        self.modules: dict[str, Checkout] = {}
        self._writer = Writer(self.repository, store)
        self._has_links = self.repository.enabled("core.symlinks", True)
        self._files = CommitFiles(self.repository, store)
        self._files.move_to(self._tree)
        # It belongs to no repository, or libgit2 would hash each new file whenever it saves it.
        self._index = workarounds.IndexFile(f"{self.repository.git_dir}/index")
        self._index.read_tree(self._tree)
        paths = list(self._files.by_path)
        self._spellings = Spellings(shared.scratch)
        self._spellings.add(paths)
        self._folded = self._spellings.reasons(paths)
        colliding = self._spellings.colliding(paths) if self._folded else set()
        self._write([path for path in paths if path not in colliding])

    def close(self) -> None:
        for module in self.modules.values():
            module.close()
        self._private.close()

    @property
    def repository(self) -> Repository:
        return self._private.worktree

    @property
    def incomplete(self) -> dict[str, str]:
        """The paths whose content is not what git would have written, each with the reason."""
        inner = {
            f"{prefix}/{path}": why
            for prefix, module in self.modules.items()
            for path, why in module.incomplete.items()
        }
        return self._incomplete | self._folded | inner

    @property
    def missing_submodules(self) -> dict[str, str]:
        """The paths of the submodules whose commit no local store has, each with that commit."""
        inner = {
            f"{prefix}/{path}": commit
            for prefix, module in self.modules.items()
            for path, commit in module.missing_submodules.items()
        }
        return self._missing | inner

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        """Raise if the worktree is lost by the end of the block, whatever came of the block."""
        try:
            yield
        except (GraftError, OSError):
            if not self._is_lost():
                raise
        if self._is_lost():
            raise RepositoryError(
                f"the temporary worktree of {self.commit[:7]} was deleted during the run",
                "Ask again. If something cleans the temporary directory, set TMPDIR to another.",
            )

    def _is_lost(self) -> bool:
        """Return whether more is gone than files in the worktree, which commands may delete."""
        return (
            scratch.was_cleaned(self._shared.scratch)
            or self._private.is_lost()
            or not os.path.lexists(self.root)
        )

    def expect_changes(self, written: Collection[str], deleted: Collection[str]) -> dict[str, str]:
        """Prepare for changes by others. Returns the paths that the disk will fold, and why."""
        changed = [*written, *deleted]
        lost: dict[str, str] = {}
        for prefix, module in self.modules.items():
            inner = module.expect_changes(_below(prefix, written), _below(prefix, deleted))
            lost |= {f"{prefix}/{path}": why for path, why in inner.items()}
        # A path in `keep` would pass for part of later commits.
        kept = tuple(f"{each}/" for each in self._keep)
        self._reusable &= not any(f"{path}/".startswith(kept) for path in changed)
        self._spellings.add(changed)
        if self._spellings.reasons(changed):
            self._reusable = False
            after = Spellings(self._shared.scratch)
            after.add(paths := sorted({*self._files.by_path, *written}.difference(deleted)))
            lost |= after.reasons(paths)
        return lost

    def switch(self, commit: str) -> None:
        """Clean the worktree and check out a commit. Raises Unusable if that takes a new one."""
        if not self._reusable or scratch.was_cleaned(self._shared.scratch):
            raise Unusable
        self._reusable = False  # until the end, as a failure leaves it half done
        self._private.restore()
        stale = self._manifest.clean(self.modules)
        self._tree = self.repository.commit(commit).tree
        stale |= self._files.move_to(self._tree)
        self._switch_modules(stale)
        self._spellings.add(stale)
        if self._spellings.reasons(stale):
            raise Unusable
        for path in sorted(stale):
            self._remove(path)
        if commit != self.commit:
            self.repository.raw.set_head(pygit2.Oid(hex=commit))
            self.commit = commit
        self._write(sorted(stale & self._files.by_path.keys()))
        self._reusable = True

    def move_head(self, commit: str) -> None:
        """Detach HEAD at another commit and keep the files, as `git reset --soft` does."""
        self.repository.raw.set_head(pygit2.Oid(hex=commit))
        self.commit = commit
        self._manifest.record((), self.modules, self._tree)

    def _switch_modules(self, stale: set[str]) -> None:
        """Switch the submodules that can be reused. The paths of the others end up in `stale`."""
        for path, module in list(self.modules.items()):
            commit = self._files.submodule_at(path)
            if commit and module._manifest.git_dir_is_intact() and module.repository.has(commit):
                module.switch(commit)
                self._stage(path)
                stale.discard(path)
            else:
                self.modules.pop(path).close()
                stale.add(path)

    def _remove(self, path: str) -> None:
        self.mtimes.note(f"{self.root}/{path}")
        self._manifest.remove(path, self._tree)
        self._incomplete.pop(path, None)
        self._missing.pop(path, None)
        if path not in self._files.by_path:
            self._index.remove(path)

    def _write(self, paths: list[str]) -> None:
        """Write the paths, at which nothing is, and record them in the index and the manifest."""
        modules = {path: commit for path in paths if (commit := self._files.submodule_at(path))}
        blobs = {path: self._file_at(path) for path in paths if path not in modules}
        for path in modules:  # before there is any link that could lead elsewhere
            os.makedirs(f"{self.root}/{path}", exist_ok=True)
        for path, error in self._writer.write(self.root, blobs).items():
            self._write_unconverted(path, blobs[path])
            self._incomplete[path] = error.cause.removeprefix(f"cannot write {path}: ")
        for path, commit in modules.items():
            self._add_module(path, commit)
        written = self._advance_mtimes(blobs).union(paths)
        for path in written:
            self._stage(path)
        # The whole index comes from memory, which undoes whatever a command did to it.
        files.remove(f"{self.repository.git_dir}/index")  # ext4 would flush a rename onto it
        self._index.write()
        self._manifest.record(written, self.modules, self._tree)
        wait_for_clock_tick(self._shared.scratch)

    def _file_at(self, path: str) -> TreeFile:
        file = self._files.by_path[path]
        if file.mode == FileMode.LINK and not self._has_links:
            return TreeFile(file.blob, FileMode.BLOB, {"text": False})  # it holds the link's target
        return file

    def _write_unconverted(self, path: str, file: TreeFile) -> None:
        """Write a file with no conversion but that of line endings. Raises if even that fails."""
        kept = {name: value for name, value in file.attributes.items() if name in LINE_ENDINGS}
        if errors := self._writer.write(self.root, {path: file._replace(attributes=kept)}):
            raise errors[path]

    def _advance_mtimes(self, written: dict[str, TreeFile]) -> set[str]:
        """Date new files after their earlier versions. Returns those whose time had to change."""
        root, advance = self.root, self.mtimes.advance
        links = {path for path, file in written.items() if file.mode == FileMode.LINK}
        redated = {path for path in written if path not in links and advance(f"{root}/{path}")}
        for link in sorted(links):  # tools that cache by mtime follow links, so redate the target
            full = os.path.realpath(f"{root}/{link}")
            target = os.path.relpath(full, root)
            ours = target in written or self._manifest.is_intact(target)
            if ours and os.path.isfile(full) and advance(full, seen_as=f"{root}/{link}"):
                redated.add(target)
        return redated

    def _stage(self, path: str) -> None:
        blob, mode, _ = self._files.by_path[path]
        workarounds.add_entry(self._index, path, blob, mode, os.lstat(f"{self.root}/{path}"))

    def _add_module(self, path: str, commit: str) -> None:
        if not self._shared.with_submodules:
            return
        name, from_root = submodules.name_of(self.root, path), self._prefix + path
        store = submodules.find_store(self._shared.source, from_root, commit, name)
        if store is None:
            self._missing[path] = commit
            self._incomplete[path] = (
                f"commit {commit[:7]} of this submodule is missing; "
                "run `git submodule update --init --recursive` once at a commit that has it"
            )
            return
        os.rmdir(f"{self.root}/{path}")  # libgit2 makes a worktree's directory itself
        keep = _below(path, self._keep)
        self.modules[path] = Checkout(self._shared, commit, store, f"{from_root}/", keep)


def _below(directory: str, paths: Iterable[str]) -> list[str]:
    """Return the paths that lie in a directory, relative to it."""
    return [
        each.removeprefix(f"{directory}/") for each in paths if each.startswith(f"{directory}/")
    ]

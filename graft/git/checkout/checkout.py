"""Write exactly one commit's files to a directory, whatever was done to it before."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import pygit2
from pygit2.enums import CheckoutStrategy, FileMode

from graft.errors import GraftError, RepositoryError
from graft.git.checkout import attributes, filters, scratch, submodules
from graft.git.checkout.cleaning import Manifest, Unusable, wait_for_clock_tick
from graft.git.checkout.folding import Spellings, folded
from graft.git.checkout.index_file import IndexFile
from graft.git.checkout.mtimes import Mtimes
from graft.git.checkout.private import PrivateRepository
from graft.git.repository import Repository
from graft.git.workarounds import RawPath
from graft.system import files

_STRATEGY = (
    CheckoutStrategy.FORCE
    | CheckoutStrategy.DISABLE_PATHSPEC_MATCH
    | CheckoutStrategy.NO_REFRESH
    | CheckoutStrategy.DONT_WRITE_INDEX
)

Modes = dict[str, int]  # path -> its mode, or 0 if it is to be deleted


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
        self._shared, self._store, self._prefix, self._keep = shared, store, prefix, keep
        self._private = PrivateRepository(store, commit, root, shared.scratch)
        if self.repository.root != root:
            raise RepositoryError(f"the temporary worktree points to {self.repository.root}")
        self._manifest = Manifest(root, self.repository.git_dir, keep)
        self._tree = self.repository.commit(commit).tree
        self._incomplete: dict[str, str] = {}
        self._missing: dict[str, str] = {}
        self._folded: dict[str, str] = {}
        self._reusable = True
        self.modules: dict[str, Checkout] = {}
        # libgit2 takes rules from the index until it has written the .gitattributes in charge.
        self._index = self.repository.raw.index
        self._index.read_tree(self._tree)
        self._index_file = IndexFile(self.repository.git_dir, self._tree)
        everything = _all_paths(self._tree)
        self._read_attributes(everything)
        self._spellings = Spellings(shared.scratch)
        self._spellings.add(everything)
        self._write(self._without_folded(everything))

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
        if any(map(self._spellings.folded_part, changed)):
            self._reusable = False
            after = Spellings(self._shared.scratch)
            after.add(paths := sorted({*_all_paths(self._tree), *written}.difference(deleted)))
            lost |= {path: why for path in paths if (why := after.reason(path))}
        return lost

    def switch(self, commit: str) -> None:
        """Clean the worktree and check out a commit. Raises Unusable if that takes a new one."""
        if not self._reusable or scratch.was_cleaned(self._shared.scratch):
            raise Unusable
        self._private.restore()
        damaged = self._manifest.remove_added(self.modules)
        tree = self.repository.commit(commit).tree
        wanted = _differences(self._tree.diff_to_tree(tree))
        new_rules = list(filter(attributes.is_attribute_file, wanted))
        for path, module in list(self.modules.items()):
            if not module._manifest.git_dir_is_intact():
                self.modules.pop(path).close()
                damaged.add(path)
        wanted |= {path: self._tree[path].filemode for path in damaged - wanted.keys()}
        if new_rules:
            everything = _all_paths(tree)
            converted = attributes.affected_paths(everything, new_rules, self._tree, tree)
            wanted |= {path: everything[path] for path in converted}
        self._spellings.add(wanted)
        if self._spellings.twins and any(map(self._spellings.folded_part, wanted)):
            raise Unusable
        self._switch_modules(tree, wanted)
        self._remove(wanted, tree)
        with self._manifest.checking_files() as touched:
            if commit != self.commit:
                self.repository.raw.set_head(pygit2.Oid(hex=commit))
            self.commit, self._tree = commit, tree
            if new_rules:
                self._reload_attributes(everything.keys() & new_rules)
                self._read_attributes(everything)
            self._write({path: mode for path, mode in wanted.items() if mode})
        if again := {path: int(tree[path].filemode) for path in touched}:
            self._remove(again, tree)
            self._write(again)

    def move_head(self, commit: str) -> None:
        """Detach HEAD at another commit and keep the files, as `git reset --soft` does."""
        self.repository.raw.set_head(pygit2.Oid(hex=commit))
        self.commit = commit
        self._manifest.record((), self.modules, self._tree)

    def _without_folded(self, everything: Modes) -> Modes:
        """Mark the paths that the disk folds as incomplete, and leave out those that would collide.

        Directories merge. Of files that fold to one, the first is written, unless a directory does.
        """
        if not self._spellings.twins:
            return everything
        self._folded = {path: why for path in everything if (why := self._spellings.reason(path))}
        taken = {folded(up) for path in everything for up in files.upwards(os.path.dirname(path))}
        left = dict(everything)
        for path in filter(self._spellings.twins.__contains__, everything):
            if folded(path) in taken:
                del left[path]
            taken.add(folded(path))
        return left

    def _remove(self, wanted: Modes, tree: pygit2.Tree) -> None:
        for path, mode in wanted.items():
            self.mtimes.note(f"{self.root}/{path}")
            self._manifest.remove(path, tree)
            self._incomplete.pop(path, None)
            self._missing.pop(path, None)
            if not mode:
                self._index.remove(path)
                self._index_file.remove(path)

    def _switch_modules(self, tree: pygit2.Tree, wanted: Modes) -> None:
        """Switch the submodules that can be reused, and drop them from `wanted`."""
        for path, module in list(self.modules.items()):
            if path not in wanted:
                module.switch(str(tree[path].id))
            elif wanted[path] == FileMode.COMMIT and str(tree[path].id) in module.repository.raw:
                module.switch(str(tree[path].id))
                self._index.add(pygit2.IndexEntry(path, tree[path].id, FileMode.COMMIT))
                self._index_file.copy(self._index, [path])
                del wanted[path]
            else:
                self.modules.pop(path).close()

    def _read_attributes(self, everything: Modes) -> None:
        paths = filter(attributes.is_attribute_file, everything)
        rules = [attributes.read_from_tree(self._tree, path) for path in paths]
        self._filters = filters.Filters(self.repository, rules)
        self._misread = [rule for each in rules for rule in attributes.misread_rules(each)]

    def _reload_attributes(self, changed: Collection[str]) -> None:
        """Stage changed attribute files and reopen the repository: libgit2 never drops a macro."""
        for path in changed:
            self._stage(path)
        self._index_file.copy(self._index, changed)
        self._index_file.write()
        self._private.reopen()
        self._index = self.repository.raw.index
        self._tree = self.repository.commit(self.commit).tree

    def _write(self, missing: Modes) -> None:
        """Have libgit2 write the files, then add what it leaves out: submodules and LFS content."""
        self._check_out(path for path, mode in missing.items() if mode != FileMode.COMMIT)
        for path, mode in missing.items():
            if mode == FileMode.COMMIT:
                self._add_module(path)
            elif mode != FileMode.LINK and (
                problem := self._misread_rule(path) or self._convert(path)
            ):
                self._incomplete[path] = problem
        self._index_file.copy(self._index, missing)
        redated = self._advance_mtimes(missing)
        self._index_file.write()
        self._manifest.record(missing.keys() | redated, self.modules, self._tree)
        wait_for_clock_tick(self._shared.scratch)

    def _advance_mtimes(self, written: Modes) -> set[str]:
        """Date new files after their earlier versions. Returns those whose time had to change."""
        root, advance = self.root, self.mtimes.advance
        blobs = [path for path, mode in written.items() if mode != FileMode.COMMIT]
        links = [path for path in blobs if written[path] == FileMode.LINK]
        redated = {p for p in blobs if written[p] != FileMode.LINK and advance(f"{root}/{p}")}
        for link in links:  # tools that cache by mtime follow links, so redate the target too
            target = os.path.relpath(full := os.path.realpath(f"{root}/{link}"), root)
            ours = target in written or self._manifest.is_intact(target)
            if ours and os.path.isfile(full) and advance(full, seen_as=f"{root}/{link}"):
                redated.add(target)
        for path in redated:
            self._index_file.set_times(path, os.lstat(f"{root}/{path}"))
        return redated

    def _check_out(self, paths: Iterable[str]) -> None:
        if not (blobs := list(paths)):
            return
        if "\\" in blobs[0]:
            # libgit2 looks only under the paths' common prefix, and reads escapes in that.
            blobs.append(".git")
        self.repository.raw.checkout_tree(
            self._tree, paths=list(map(RawPath, blobs)), strategy=_STRATEGY
        )

    def _stage(self, path: str) -> None:
        entry = self._tree[path]
        self._index.add(pygit2.IndexEntry(path, entry.id, FileMode(entry.filemode)))

    def _misread_rule(self, path: str) -> str | None:
        """Return the reason, if any, why libgit2 may have written other bytes than git would."""
        for rule in self._misread:
            if rule.may_match(path) and (rule.converts or self._was_converted(path)):
                return f"libgit2 cannot apply {rule.why}"
        return None

    def _was_converted(self, path: str) -> bool:
        return os.path.getsize(f"{self.root}/{path}") != len(self._tree[path].read_raw())

    def _convert(self, path: str) -> str | None:
        """Apply any conversion that libgit2 lacks. Returns None, or the reason why it cannot."""
        conversion = self._filters.conversion(path)
        if conversion is None:
            return None
        problem = filters.apply(conversion, f"{self.root}/{path}", self._store)
        if problem is None:
            self._stage(path)  # an entry without a recorded size makes git compare the content
        return problem

    def _add_module(self, path: str) -> None:
        full, link = f"{self.root}/{path}", self._tree[path].id
        os.makedirs(full, exist_ok=True)
        self._stage(path)
        if not self._shared.with_submodules:
            return
        name, from_root = submodules.name_of(self.root, path), self._prefix + path
        store = submodules.find_store(self._shared.source, from_root, str(link), name)
        if store is None:
            self._missing[path] = str(link)
            self._incomplete[path] = (
                f"commit {str(link)[:7]} of this submodule is missing; "
                "run `git submodule update --init --recursive` once at a commit that has it"
            )
            return
        os.rmdir(full)  # libgit2 makes a worktree's directory itself
        keep = _below(path, self._keep)
        self.modules[path] = Checkout(self._shared, str(link), store, f"{from_root}/", keep)


def _below(directory: str, paths: Iterable[str]) -> list[str]:
    """Return the paths that lie in a directory, relative to it."""
    return [
        each.removeprefix(f"{directory}/") for each in paths if each.startswith(f"{directory}/")
    ]


def _all_paths(tree: pygit2.Tree) -> Modes:
    return _differences(tree.diff_to_tree(swap=True))


def _differences(diff: pygit2.Diff) -> Modes:
    found: Modes = {}
    for delta in diff.deltas:
        new = delta.new_file
        path = os.fsdecode(new.raw_path)
        if {"..", ".", "", ".git"} & set(path.lower().split("/")):
            raise RepositoryError(f"the commit holds the unsafe path '{path}'")
        found[path] = found.get(path) or new.mode
    return found

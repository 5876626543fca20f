"""Write exactly one commit's files to a directory, whatever was done to it before."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable

import pygit2
from pygit2.enums import CheckoutStrategy, FileMode

from graft.errors import RepositoryError
from graft.git import attributes, filters
from graft.git.repository import Repository
from graft.git.workarounds import RawPath
from graft.git.worktree import submodules
from graft.git.worktree.cleaning import Manifest, Unusable, wait_for_clock_tick
from graft.system import files

_STRATEGY = (
    CheckoutStrategy.FORCE
    | CheckoutStrategy.DISABLE_PATHSPEC_MATCH
    | CheckoutStrategy.NO_REFRESH
    | CheckoutStrategy.DONT_WRITE_INDEX
)

Modes = dict[str, int]  # path -> its mode, or 0 if it is to be deleted


class Checkout:
    def __init__(
        self, root: str, commit: str, source: Repository, scratch: str | None, keep: Collection[str]
    ) -> None:
        """Write the files of `commit` into `root`, an empty worktree whose HEAD is that commit.

        `source` has the LFS objects and submodules; `keep` are untracked paths that may stay.
        Without a `scratch` directory the worktree is for the user, and submodules stay empty.
        """
        self.root, self.commit = root, commit
        self._source, self._scratch, self._keep = source, scratch, keep
        self.repository = Repository(f"{root}/.git")
        if self.repository.root != root:
            raise RepositoryError(f"the temporary worktree points to {self.repository.root}")
        self._manifest = Manifest(root, self.repository.git_dir, keep)
        self._tree = self.repository.commit(commit).tree
        self._incomplete: dict[str, str] = {}
        self._kept_path_written = False
        self.modules: dict[str, Checkout] = {}
        # libgit2 takes rules from the index until it has written the .gitattributes in charge.
        self._index = self.repository.raw.index
        self._index.read_tree(self._tree)
        everything = _all_paths(self._tree)
        self._read_attributes(everything)
        self._write(everything)

    @property
    def incomplete(self) -> dict[str, str]:
        """The paths whose content is not what git would have written, each with the reason."""
        inner = {
            f"{prefix}/{path}": why
            for prefix, module in self.modules.items()
            for path, why in module.incomplete.items()
        }
        return self._incomplete | inner

    def expect_writes(self, paths: Iterable[str]) -> None:
        """Prevent reuse if a path is in `keep`, where it would pass for part of later commits."""
        kept = tuple(f"{each}/" for each in self._keep)
        self._kept_path_written |= any(f"{path}/".startswith(kept) for path in paths)

    def switch(self, commit: str) -> None:
        """Clean the worktree and check out a commit. Raises Unusable if that takes a new one."""
        if self._kept_path_written:
            raise Unusable
        damaged = self._manifest.remove_added(self.modules)
        tree = self.repository.commit(commit).tree
        wanted = _differences(self._tree.diff_to_tree(tree))
        new_rules = list(filter(attributes.is_attribute_file, wanted))
        for path, module in list(self.modules.items()):
            if not module._manifest.git_dir_is_intact():
                del self.modules[path]
                damaged.add(path)
        wanted |= {path: self._tree[path].filemode for path in damaged - wanted.keys()}
        if new_rules:
            everything = _all_paths(tree)
            converted = attributes.affected_paths(everything, new_rules, self._tree, tree)
            wanted |= {path: everything[path] for path in converted}
        self._switch_modules(tree, wanted)
        self._remove(wanted, tree)
        with self._manifest.checking_files() as touched:
            if commit != self.commit:
                self.repository.raw.set_head(pygit2.Oid(hex=commit))
            self.commit, self._tree = commit, tree
            if new_rules:
                self._reload_attributes(filter(everything.__contains__, new_rules))
                self._read_attributes(everything)
            self._write({path: mode for path, mode in wanted.items() if mode})
        if again := {path: int(tree[path].filemode) for path in touched}:
            self._remove(again, tree)
            self._write(again)

    def _remove(self, wanted: Modes, tree: pygit2.Tree) -> None:
        for path, mode in wanted.items():
            self._manifest.remove(path, tree)
            self._incomplete.pop(path, None)
            if not mode:
                self._index.remove(path)

    def _switch_modules(self, tree: pygit2.Tree, wanted: Modes) -> None:
        """Switch the submodules that can be reused, and drop them from `wanted`."""
        for path, module in list(self.modules.items()):
            if path not in wanted:
                module.switch(str(tree[path].id))
            elif wanted[path] == FileMode.COMMIT and str(tree[path].id) in module.repository.raw:
                module.switch(str(tree[path].id))
                self._index.add(pygit2.IndexEntry(path, tree[path].id, FileMode.COMMIT))
                del wanted[path]
            else:
                del self.modules[path]

    def _read_attributes(self, everything: Modes) -> None:
        paths = filter(attributes.is_attribute_file, everything)
        rules = [attributes.read_from_tree(self._tree, path) for path in paths]
        self._filters = filters.Filters(self.repository, rules)
        self._misread = [rule for each in rules for rule in attributes.misread_rules(each)]

    def _reload_attributes(self, changed: Iterable[str]) -> None:
        """Stage changed attribute files and reopen the repository: libgit2 never drops a macro."""
        for path in changed:
            self._stage(path)
        self._write_index()
        self.repository = self.repository.reopen()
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
        self._write_index()
        self._manifest.record(missing, self.modules, self._tree)
        if self._scratch is not None:
            wait_for_clock_tick(self._scratch)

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

    def _write_index(self) -> None:
        """Write the index from memory, which undoes whatever a command did to that file."""
        files.remove(f"{self.repository.git_dir}/index")  # ext4 would flush a rename onto it
        self._index.write()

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
        problem = filters.apply(conversion, f"{self.root}/{path}", self._source)
        if problem is None:
            self._stage(path)  # an entry without a recorded size makes git compare the content
        return problem

    def _add_module(self, path: str) -> None:
        full, link = f"{self.root}/{path}", self._tree[path].id
        os.makedirs(full, exist_ok=True)
        self._stage(path)
        if self._scratch is None:
            return
        store = submodules.find_store(self._source, self.root, path, str(link))
        if store is None:
            self._incomplete[path] = (
                f"commit {str(link)[:7]} of this submodule is missing; "
                "run `git submodule update --init --recursive` once at a commit that has it"
            )
            return
        submodules.borrow(store, str(link), full, self._scratch)
        keep = [each.removeprefix(f"{path}/") for each in self._keep if each.startswith(f"{path}/")]
        self.modules[path] = Checkout(full, str(link), store, self._scratch, keep)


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

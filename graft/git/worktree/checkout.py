"""A directory that holds exactly one commit's files, whatever was done to it before.

libgit2's forced checkout overlooks much tampering and writes through links. So a manifest of
`lstat` signatures finds what was touched, that is deleted, and libgit2 only fills in the blanks.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable

import pygit2
from pygit2.enums import CheckoutStrategy, FileMode

from graft.errors import RepositoryError
from graft.git import attributes, filters
from graft.git.repository import Repository
from graft.git.worktree import submodules
from graft.git.worktree.manifest import Manifest, Spoiled, let_the_clock_tick
from graft.system import files

_FILL = (
    CheckoutStrategy.FORCE
    | CheckoutStrategy.DISABLE_PATHSPEC_MATCH
    | CheckoutStrategy.NO_REFRESH
    | CheckoutStrategy.DONT_WRITE_INDEX
)

Modes = dict[str, int]  # path -> its mode, or 0 if it is to go


class _Bytes(os.PathLike[bytes]):
    """pygit2 takes a path that is not UTF-8 only in this form."""

    def __init__(self, path: str) -> None:
        self._path = os.fsencode(path)

    def __fspath__(self) -> bytes:
        return self._path


class Checkout:
    def __init__(
        self, root: str, commit: str, source: Repository, scratch: str | None, keep: Collection[str]
    ) -> None:
        """Take over `root`, where HEAD is `commit` and no file is yet.

        `source` has the LFS objects and submodules; `keep` are untracked paths that may stay.
        Without a `scratch` directory it is the user's: for one commit, and with empty submodules.
        """
        self.root, self.commit = root, commit
        self._source, self._scratch, self._keep = source, scratch, keep
        self.repository = Repository(f"{root}/.git")
        if self.repository.root != root:
            raise RepositoryError(f"the temporary worktree points to {self.repository.root}")
        self._manifest = Manifest(root, self.repository.git_dir, keep)
        self._tree = self.repository.commit(commit).tree
        self._gaps: dict[str, str] = {}
        self._tainted = False
        self.modules: dict[str, Checkout] = {}
        # libgit2 takes rules from the index until it has written the .gitattributes in charge.
        self._index = self.repository.raw.index
        self._index.read_tree(self._tree)
        everything = _everything(self._tree)
        self._read_rules(everything)
        self._fill(everything)

    @property
    def gaps(self) -> dict[str, str]:
        """Path -> why it is not what git would have written."""
        inner = {
            f"{place}/{path}": why
            for place, module in self.modules.items()
            for path, why in module.gaps.items()
        }
        return self._gaps | inner

    def expect_writes(self, paths: Iterable[str]) -> None:
        """What is put in a kept path would pass for a part of every later commit."""
        kept = tuple(f"{each}/" for each in self._keep)
        self._tainted |= any(f"{path}/".startswith(kept) for path in paths)

    def switch(self, commit: str) -> None:
        """Raises Spoiled if only a new checkout will do."""
        if self._tainted:
            raise Spoiled
        damaged = self._manifest.scrub(self.modules)
        tree = self.repository.commit(commit).tree
        wanted = _differences(self._tree.diff_to_tree(tree))
        new_rules = list(filter(attributes.is_rules, wanted))
        for path, module in list(self.modules.items()):
            if not module._manifest.admin_is_intact():
                del self.modules[path]
                damaged.add(path)
        wanted |= {path: self._tree[path].filemode for path in damaged - wanted.keys()}
        if new_rules:
            everything = _everything(tree)
            converted = attributes.affected(everything, new_rules, self._tree, tree)
            wanted |= {path: everything[path] for path in converted}
        self._switch_modules(tree, wanted)
        self._vacate(wanted, tree)
        with self._manifest.inspection() as touched:
            if commit != self.commit:
                self.repository.raw.set_head(pygit2.Oid(hex=commit))
            self.commit, self._tree = commit, tree
            if new_rules:
                self._forget_rules(filter(everything.__contains__, new_rules))
                self._read_rules(everything)
            self._fill({path: mode for path, mode in wanted.items() if mode})
        if again := {path: int(tree[path].filemode) for path in touched}:
            self._vacate(again, tree)
            self._fill(again)

    def _vacate(self, wanted: Modes, tree: pygit2.Tree) -> None:
        for path, mode in wanted.items():
            self._manifest.vacate(path, tree)
            self._gaps.pop(path, None)
            if not mode:
                self._index.remove(path)

    def _switch_modules(self, tree: pygit2.Tree, wanted: Modes) -> None:
        """Those that can follow by themselves leave `wanted`; the others are made anew."""
        for path, module in list(self.modules.items()):
            if path not in wanted:
                module.switch(str(tree[path].id))
            elif wanted[path] == FileMode.COMMIT and str(tree[path].id) in module.repository.raw:
                module.switch(str(tree[path].id))
                self._index.add(pygit2.IndexEntry(path, tree[path].id, FileMode.COMMIT))
                del wanted[path]
            else:
                del self.modules[path]

    def _read_rules(self, everything: Modes) -> None:
        paths = filter(attributes.is_rules, everything)
        rules = [attributes.in_tree(self._tree, path) for path in paths]
        self._filters = filters.Filters(self.repository, rules)
        self._misread = [rule for each in rules for rule in attributes.misread(each)]

    def _forget_rules(self, changed: Iterable[str]) -> None:
        """Put the new ones in the index, and take a new handle: libgit2 never forgets a macro."""
        for path in changed:
            self._stage(path)
        self._write_index()
        self.repository = self.repository.reopen()
        self._index = self.repository.raw.index
        self._tree = self.repository.commit(self.commit).tree

    def _fill(self, missing: Modes) -> None:
        """libgit2 writes the files, and graft what that leaves out: submodules and LFS content."""
        self._check_out(path for path, mode in missing.items() if mode != FileMode.COMMIT)
        for path, mode in missing.items():
            if mode == FileMode.COMMIT:
                self._add_module(path)
            elif mode != FileMode.LINK and (gap := self._doubt(path) or self._convert(path)):
                self._gaps[path] = gap
        self._write_index()
        self._manifest.record(missing, self.modules, self._tree)
        if self._scratch is not None:
            let_the_clock_tick(self._scratch)

    def _check_out(self, paths: Iterable[str]) -> None:
        if not (blobs := list(paths)):
            return
        if "\\" in blobs[0]:
            # libgit2 looks only under the paths' common prefix, and reads escapes in that.
            blobs.append(".git")
        self.repository.raw.checkout_tree(
            self._tree, paths=list(map(_Bytes, blobs)), strategy=_FILL
        )

    def _stage(self, path: str) -> None:
        entry = self._tree[path]
        self._index.add(pygit2.IndexEntry(path, entry.id, FileMode(entry.filemode)))

    def _write_index(self) -> None:
        """From memory, so whatever a command did to the file is gone."""
        files.remove(f"{self.repository.git_dir}/index")  # ext4 would flush a rename onto it
        self._index.write()

    def _doubt(self, path: str) -> str | None:
        """Why libgit2 may have written other bytes than git would."""
        for rule in self._misread:
            if rule.may_match(path) and (rule.converts or self._was_converted(path)):
                return f"libgit2 cannot apply {rule.why}"
        return None

    def _was_converted(self, path: str) -> bool:
        return os.path.getsize(f"{self.root}/{path}") != len(self._tree[path].read_raw())

    def _convert(self, path: str) -> str | None:
        """Apply any conversion that libgit2 lacks. Returns why it cannot."""
        conversion = self._filters.of(path)
        if conversion is None:
            return None
        gap = filters.apply(conversion, f"{self.root}/{path}", self._source)
        if gap is None:
            self._stage(path)  # an entry without a recorded size makes git compare the content
        return gap

    def _add_module(self, path: str) -> None:
        full, link = f"{self.root}/{path}", self._tree[path].id
        os.makedirs(full, exist_ok=True)
        self._stage(path)
        if self._scratch is None:
            return
        store = submodules.store_with(self._source, self.root, path, str(link))
        if store is None:
            self._gaps[path] = (
                f"commit {str(link)[:7]} of this submodule is missing; "
                "run `git submodule update --init --recursive` once at a commit that has it"
            )
            return
        submodules.borrow(store, str(link), full, self._scratch)
        keep = [each.removeprefix(f"{path}/") for each in self._keep if each.startswith(f"{path}/")]
        self.modules[path] = Checkout(full, str(link), store, self._scratch, keep)


def _everything(tree: pygit2.Tree) -> Modes:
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

"""Find the files that differ between two commits, reading only the trees that differ."""

import functools
import os
import stat
from collections import defaultdict
from collections.abc import Callable

from graft.git.trees.objects import Objects
from graft.git.trees.raw_tree import RawTree

# The .gitattributes files that apply in a directory, outermost first: (directory, blob id).
RuleFiles = tuple[tuple[str, bytes], ...]

# A regular file's or a link's mode, blob and rules: a plain tuple, as there are very many.
Entry = tuple[int, bytes, RuleFiles]
Changes = dict[str, list[Entry | None]]  # path -> [the old entry, the new one]

_EMPTY = RawTree(b"")


class TreeDiff:
    """Compares the files that `matches` selects, in the directories that `may_match_below` does.

    A file also differs if one of the .gitattributes files above it does.
    """

    def __init__(
        self,
        objects: Objects,
        matches: Callable[[str], bool],
        may_match_below: Callable[[str], bool],
    ) -> None:
        self._objects, self._matches, self._may_match_below = objects, matches, may_match_below
        # By directory. One commit's new tree is usually the next commit's old one.
        self._latest: dict[str, tuple[bytes, RawTree]] = {}
        self._names: dict[str, dict[bytes, tuple[int, str]]] = defaultdict(dict)
        self._tree_of = functools.lru_cache(maxsize=16)(objects.tree_of)

    def between(self, old: str | None, new: str) -> Changes:
        """Compare two commits. Without an old one, every file is new."""
        changes: Changes = {}
        old_tree = self._tree_of(old) if old else b""
        no_rules: RuleFiles = ()
        pending = [("", old_tree, self._tree_of(new), no_rules, no_rules)]
        while pending:
            directory, old_tree, new_tree, old_rules, new_rules = pending.pop()
            before, after = self._read(directory, old_tree), self._read(directory, new_tree)
            removed, added = before.changes_to(after)
            if before.rules:
                old_rules += ((directory, before.rules),)
            if after.rules:
                new_rules += ((directory, after.rules),)
            if old_rules != new_rules:
                removed, added = before.entries(), after.entries()
            names = self._names[directory]
            subtrees: dict[str, list[bytes]] = {}
            for entry in removed | added:
                mode, path = names.get(entry[:-21]) or self._name(directory, entry[:-21])
                if not path:
                    continue
                id = entry[-20:]
                if mode == stat.S_IFDIR:
                    trees = subtrees.setdefault(path, [b"", b""])
                    if entry in removed:
                        trees[0] = id
                    if entry in added:
                        trees[1] = id
                else:
                    sides = changes.setdefault(path, [None, None])
                    if entry in removed:
                        sides[0] = mode, id, old_rules
                    if entry in added:
                        sides[1] = mode, id, new_rules
            for path, (old_tree, new_tree) in subtrees.items():
                pending.append((path, old_tree, new_tree, old_rules, new_rules))
        return changes

    def _name(self, directory: str, start: bytes) -> tuple[int, str]:
        """Return the mode and path for the start of an entry. The path is "" unless selected."""
        digits, _, name = start.partition(b" ")
        mode, path = int(digits, 8), directory + os.fsdecode(name)
        if stat.S_ISDIR(mode):
            mode, path = stat.S_IFDIR, f"{path}/" if self._may_match_below(path) else ""
        elif not (stat.S_ISREG(mode) or stat.S_ISLNK(mode)) or not self._matches(path):
            path = ""
        return self._names[directory].setdefault(start, (mode, path))

    def _read(self, directory: str, id: bytes) -> RawTree:
        if not id:
            return _EMPTY
        if (known := self._latest.get(directory)) is None or known[0] != id:
            known = self._latest[directory] = id, RawTree(self._objects.read(id))
        return known[1]

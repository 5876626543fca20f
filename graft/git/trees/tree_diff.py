"""Find the files that differ between two commits, reading only the trees that differ."""

import functools
import os
import re
import stat
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from graft.git.trees.objects import Objects

# The .gitattributes files that apply in a directory, outermost first: (directory, blob id).
RuleFiles = tuple[tuple[str, bytes], ...]

# A regular file's or a link's mode, blob and rules: a plain tuple, as there are very many.
Entry = tuple[int, bytes, RuleFiles]
Changes = dict[str, list[Entry | None]]  # path -> [the old entry, the new one]

# An entry of a tree object is a mode, a space, a name, a NUL and an id of 20 bytes.
_ENTRY = re.compile(rb"[0-7]+ [^\0]+\0.{20}", re.DOTALL)
_RULES_ENTRY = re.compile(rb"100[0-7]{3} \.gitattributes\0(.{20})", re.DOTALL)


class _Tree(NamedTuple):
    id: bytes
    entries: set[bytes]
    rules: bytes | None  # the blob of its .gitattributes


_EMPTY = _Tree(b"", set(), None)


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
        self._latest: dict[str, _Tree] = {}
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
            if before.rules:
                old_rules += ((directory, before.rules),)
            if after.rules:
                new_rules += ((directory, after.rules),)
            removed, added = before.entries, after.entries
            differing = removed ^ added if old_rules == new_rules else removed | added
            names = self._names[directory]
            subtrees: dict[str, list[bytes]] = {}
            for entry in differing:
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

    def _read(self, directory: str, id: bytes) -> _Tree:
        if not id:
            return _EMPTY
        if (tree := self._latest.get(directory)) is None or tree.id != id:
            raw = self._objects.read(id)
            entries = set(_ENTRY.findall(raw))
            candidates = _RULES_ENTRY.finditer(raw) if b" .gitattributes\0" in raw else ()
            rules = (found[1] for found in candidates if found[0] in entries)
            tree = self._latest[directory] = _Tree(id, entries, next(rules, None))
        return tree

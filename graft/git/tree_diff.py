"""Find the files that differ between two commits, reading only the trees that differ."""

import os
import re
import stat
from collections.abc import Callable
from typing import NamedTuple

from graft.git.objects import Objects

# The .gitattributes files that apply in a directory, outermost first: (directory, blob id).
RuleFiles = tuple[tuple[str, bytes], ...]

# An entry of a tree is its mode, a space, its name, a NUL and its id.
_find_entries = re.compile(rb"[0-7]+ [^\0]+\0.{20}", re.DOTALL).findall
_RULES = b" .gitattributes\0"


class Entry(NamedTuple):
    """A regular file or a link."""

    mode: int
    blob: bytes
    rule_files: RuleFiles


Changes = dict[str, tuple[Entry | None, Entry | None]]  # path -> the old entry and the new one


class _Tree(NamedTuple):
    id: bytes
    entries: set[bytes]
    rules: bytes  # the id of its .gitattributes, if it has one


_ABSENT = _Tree(b"", set(), b"")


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

    def between(self, old: str | None, new: str) -> Changes:
        """Compare two commits. Without an old one, every file is new."""
        changes: Changes = {}
        old_tree = self._objects.tree_of(old) if old else b""
        pending = [("", old_tree, self._objects.tree_of(new), RuleFiles(), RuleFiles())]
        while pending:
            directory, old_tree, new_tree, old_rules, new_rules = pending.pop()
            before, after = self._read(directory, old_tree), self._read(directory, new_tree)
            if before.rules:
                old_rules += ((directory, before.rules),)
            if after.rules:
                new_rules += ((directory, after.rules),)
            removed, added = before.entries, after.entries
            if old_rules == new_rules:
                removed, added = removed - added, added - removed
            gone, old_subtrees = self._select(directory, removed, old_rules)
            come, new_subtrees = self._select(directory, added, new_rules)
            for path in gone | come:
                changes[path] = gone.get(path), come.get(path)
            for path in old_subtrees | new_subtrees:
                trees = old_subtrees.get(path, b""), new_subtrees.get(path, b"")
                pending.append((f"{path}/", *trees, old_rules, new_rules))
        return changes

    def _select(
        self, directory: str, entries: set[bytes], rule_files: RuleFiles
    ) -> tuple[dict[str, Entry], dict[str, bytes]]:
        """Return the selected files and subtrees among a tree's entries, by path."""
        files, subtrees = {}, {}
        for entry in entries:
            digits, _, name = entry[:-21].partition(b" ")
            mode, path = int(digits, 8), directory + os.fsdecode(name)
            if stat.S_ISDIR(mode):
                if self._may_match_below(path):
                    subtrees[path] = entry[-20:]
            elif (stat.S_ISREG(mode) or stat.S_ISLNK(mode)) and self._matches(path):
                files[path] = Entry(mode, entry[-20:], rule_files)
        return files, subtrees

    def _read(self, directory: str, id: bytes) -> _Tree:
        if not id:
            return _ABSENT
        if (known := self._latest.get(directory)) and known.id == id:
            return known
        entries, rules = _find_entries(raw := self._objects.read(id)), b""
        if _RULES in raw:  # as in git, a link of that name does not count
            named = (each for each in entries if each[6:-20] == _RULES and each.startswith(b"100"))
            rules = next(named, b"")[-20:]
        tree = self._latest[directory] = _Tree(id, set(entries), rules)
        return tree

"""Name the versions of a query's files, and list the steps that lead from commit to commit.

A version is text that holds all that a file's value depends on, besides its path and the query's
definition. Versions and steps are stored, so their spelling is part of the cache's format.
"""

import functools
import os
import stat
from collections.abc import Collection
from typing import NamedTuple

from graft.cache import keys
from graft.config import Query
from graft.git.checkout.attribute_rules import AttributeRules
from graft.git.repository import Repository
from graft.git.settings import binary_drivers
from graft.git.trees.objects import Objects
from graft.git.trees.tree_diff import Changes, Entry, RuleFiles, TreeDiff
from graft.query.per_file.selection import FileSelection

# The files whose version differs between two commits, each with its new one, or "" if it is gone.
Step = dict[str, str]

BINARY, TEXT = "b", "t"  # after the blob's id, if attributes decide what a file is
CONVERSIONS = ("crlf", "eol", "filter", "ident", "text", "working-tree-encoding")


class File(NamedTuple):
    """One version of one file.

    For `count` and `match`, the version is `BLOB`, or that and BINARY or TEXT. For `each`, it is
    `BLOB MODE NEEDS ATTRIBUTES`: the digest of the files in `needs`, and the `CONVERSIONS` that
    are specified, as .gitattributes spells them.
    """

    path: str
    version: str
    commit: str  # one that has this version

    @property
    def blob(self) -> bytes:
        return bytes.fromhex(self.version[:40])


def key_of(query: Query, path: str, version: str) -> str:
    """Return the key of a file's value. Only a command's values can depend on the path."""
    return f"{version}\0{path}" if query.each else version


def encode(step: Step) -> bytes:
    return os.fsencode("\0".join([*step, *step.values()]))


def decode(stored: bytes) -> Step:
    words = os.fsdecode(stored).split("\0") if stored else []
    return dict(zip(words[: len(words) // 2], words[len(words) // 2 :], strict=True))


class Versions:
    """Reads trees, and no file but .gitattributes. Each thread needs its own.

    The blobs at the `verbatim` paths hold a working tree's bytes, which need no conversion.
    """

    def __init__(
        self, repository: Repository, query: Query, prefix: str, verbatim: Collection[str] = ()
    ) -> None:
        self._verbatim, self._autocrlf = verbatim, repository.enabled("core.autocrlf", False)
        self._query, self._selection = query, (selection := FileSelection(query, prefix))
        objects = Objects(repository)
        self._diff = TreeDiff(objects, selection.matches, selection.may_match_below)
        self._rules = AttributeRules(repository, objects, CONVERSIONS if query.each else ["diff"])
        self._drivers = binary_drivers(repository)
        self._attributes = functools.lru_cache(maxsize=1 << 16)(self._spell_attributes)
        self._needs: dict[str | None, dict[str, str]] = {None: {}}  # by commit

    def step(self, old: str | None, new: str) -> Step:
        """Return how the measured files differ between two commits. Without `old`, all are new."""
        changes, is_measured = self._diff.between(old, new), self._selection.is_measured
        needs = self._query.needs and self._follow_needs(old, new, changes)
        if needs and old and self.needs(old) != self._needs[new]:  # so every version is new
            return dict.fromkeys(filter(is_measured, changes), "") | self.step(None, new)
        step = {}
        for path, (before, after) in changes.items():
            if not needs or is_measured(path):
                version = self._version(path, after, needs or "-")
                if version != self._version(path, before, needs or "-"):
                    step[path] = version
        return step

    def needs(self, commit: str | None) -> dict[str, str]:
        """Return a commit's files and links that `needs` names, as versions with no needs."""
        if commit and commit not in self._needs:
            changes = self._diff.between(None, commit) if self._query.needs else {}
            self._follow_needs(None, commit, changes)
        return self._needs[commit]

    def _follow_needs(self, old: str | None, new: str, changes: Changes) -> str:
        """Note the needs of the new commit, and return their digest."""
        needs = self.needs(old)
        for path in filter(self._selection.is_needed, changes):
            needs = dict(needs) if needs is self._needs[old] else needs
            if entry := changes[path][1]:
                needs[path] = self._checkout_version(path, entry, "-")
            else:
                del needs[path]
        self._needs[new] = needs
        return keys.digest_bytes(encode(dict(sorted(needs.items()))))[:20]

    def _version(self, path: str, entry: Entry | None, needs: str) -> str:
        if entry is None or stat.S_ISLNK(entry[0]):
            return ""
        if self._query.each:
            return self._checkout_version(path, entry, needs)
        if self._query.counted == "files":
            return "file"
        _, blob, rule_files = entry
        if self._query.counted == "bytes":
            return blob.hex()
        return blob.hex() + self._attributes(path, rule_files)

    def _checkout_version(self, path: str, entry: Entry, needs: str) -> str:
        bits, blob, rule_files = entry
        mode = "120000" if stat.S_ISLNK(bits) else "100755" if bits & stat.S_IXUSR else "100644"
        return f"{blob.hex()} {mode} {needs} {self._attributes(path, rule_files)}"

    def _spell_attributes(self, path: str, rule_files: RuleFiles) -> str:
        found = self._rules.of(path, rule_files)
        if self._query.each:
            if path in self._verbatim and (found or self._autocrlf):
                return "-text"
            return " ".join(
                name if value is True else f"-{name}" if value is False else f"{name}={value}"
                for name, value in found.items()
            )
        diff = found.get("diff", "default")
        is_binary = self._drivers.get(diff) if isinstance(diff, str) else not diff
        return "" if is_binary is None else BINARY if is_binary else TEXT

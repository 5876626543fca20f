"""Spell the versions of files for `each`: what a checkout would write, and with which needs."""

import functools
import stat
from collections.abc import Collection
from typing import NamedTuple

from graft.cache import keys
from graft.config import Query
from graft.git.checkout.attribute_rules import AttributeRules
from graft.git.checkout.writer import TreeFile
from graft.git.repository import Repository
from graft.git.trees.tree_diff import Changes, Entry, RuleFiles
from graft.per_file.measurers.base import Measurer
from graft.per_file.versions import Step, encode

_CONVERSIONS = ("crlf", "eol", "filter", "ident", "text", "working-tree-encoding")
_NO_NEEDS = "-"


class Version(NamedTuple):
    blob: str
    mode: str
    needs: str  # a digest of the files in `needs`
    conversions: str  # the attributes that are specified, as .gitattributes spells them

    @classmethod
    def parse(cls, version: str) -> "Version":
        return cls._make(version.split(" ", 3))

    def __str__(self) -> str:
        return " ".join(self)

    def as_tree_file(self) -> TreeFile:
        words = (word.partition("=") for word in self.conversions.split(" ") if word)
        attributes = {
            name.removeprefix("-"): value if equals else not name.startswith("-")
            for name, equals, value in words
        }
        return TreeFile(bytes.fromhex(self.blob), int(self.mode, 8), attributes)


class CheckoutMeasurer(Measurer):
    """The blobs at the `verbatim` paths hold a working tree's bytes, which need no conversion."""

    def __init__(
        self, repository: Repository, query: Query, prefix: str, verbatim: Collection[str] = ()
    ) -> None:
        super().__init__(repository, query, prefix)
        self.verbatim, self._autocrlf = verbatim, repository.enabled("core.autocrlf", False)
        self._rules = AttributeRules(repository, self.objects, _CONVERSIONS)
        self._conversions = functools.lru_cache(maxsize=1 << 16)(self._spell_conversions)
        self._needs: dict[str | None, Step] = {None: {}}  # by commit

    def version(self, path: str, entry: Entry) -> str:
        bits, blob, rule_files = entry
        mode = "120000" if stat.S_ISLNK(bits) else "100755" if bits & stat.S_IXUSR else "100644"
        return f"{blob.hex()} {mode} {_NO_NEEDS} {self._conversions(path, rule_files)}"

    def key(self, path: str, version: str) -> str:
        return f"{version}\0{path}"  # a command's value can depend on the path

    def step(self, old: str | None, new: str, changes: Changes) -> Step:
        step = super().step(old, new, changes)
        if not self.query.needs:
            return step
        needs = self._follow_needs(old, new, changes)
        if old and needs != self.needs(old):  # so every version is new
            return step | self.files(new)
        digest = keys.digest_bytes(encode(dict(sorted(needs.items()))))[:20]
        return {
            path: version and str(Version.parse(version)._replace(needs=digest))
            for path, version in step.items()
        }

    def needs(self, commit: str | None) -> Step:
        """Return a commit's files and links that `needs` names, as versions with no needs."""
        if commit and commit not in self._needs:
            changes = self.trees.between(None, commit) if self.query.needs else {}
            self._follow_needs(None, commit, changes)
        return self._needs[commit]

    def _follow_needs(self, old: str | None, new: str, changes: Changes) -> Step:
        needs = self.needs(old)
        if changed := list(filter(self.selection.is_needed, changes)):
            needs = dict(needs)
        for path in changed:
            if entry := changes[path][1]:
                needs[path] = self.version(path, entry)
            else:
                del needs[path]
        self._needs[new] = needs
        return needs

    def _spell_conversions(self, path: str, rule_files: RuleFiles) -> str:
        found = self._rules.of(path, rule_files)
        if path in self.verbatim and (found or self._autocrlf):
            return "-text"
        return " ".join(
            name if value is True else f"-{name}" if value is False else f"{name}={value}"
            for name, value in found.items()
        )

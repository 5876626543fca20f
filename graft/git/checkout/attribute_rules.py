"""Work out a file's git attributes at any commit, as `git check-attr` would in a checkout of it.

libgit2 can do this too, but takes far too long for every version of every file.
"""

import codecs
import functools
import os
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from graft.git import settings
from graft.git.patterns import bytewise, git_pattern
from graft.git.repository import Repository
from graft.git.trees.objects import Objects
from graft.git.trees.tree_diff import RuleFiles

Value = str | bool | None  # None is "unspecified"
States = list[tuple[str, Value]]

_MACRO = "[attr]"
_BUILT_IN = b"[attr]binary -diff -merge -text"
_LONGEST_LINE = 2048


class _Rule(NamedTuple):
    directory: str
    ending: str  # in lower case, of every path that matches: a quick test before the slow one
    pattern: re.Pattern[str]
    states: States


class AttributeRules:
    """Looks up a few attributes by name. Rules that cannot affect them cost nothing."""

    def __init__(self, repository: Repository, objects: Objects, names: Collection[str]) -> None:
        self._objects, self._names = objects, names
        *weaker, self._strongest = map(settings.read_rules, settings.attribute_files(repository))
        self._weaker = [_BUILT_IN, *weaker]
        self._flags = re.DOTALL
        if repository.enabled("core.ignoreCase", False):
            self._flags |= re.IGNORECASE | re.ASCII
        self._compiled = functools.lru_cache(maxsize=1024)(self._compile)

    def of(self, path: str, rule_files: RuleFiles) -> dict[str, str | bool]:
        """Return those of the attributes that are specified for a path."""
        rules, macros = self._compiled(rule_files)
        if not rules:
            return {}
        found: dict[str, Value] = {}
        path = bytewise(os.fsencode(path))

        def assign(states: States) -> None:
            for name, value in reversed(states):
                if name not in found:
                    found[name] = value
                    if value is True:
                        assign(macros.get(name, []))

        lower = path.lower()
        for directory, ending, pattern, states in rules:
            if lower.endswith(ending) and pattern.fullmatch(path, len(directory)):
                assign(states)
        return {name: value for name in self._names if (value := found.get(name)) is not None}

    def _compile(self, rule_files: RuleFiles) -> tuple[list[_Rule], dict[str, States]]:
        """Return the rules that matter, strongest first, and the macros."""
        committed = [(directory, self._objects.read(blob)) for directory, blob in rule_files]
        texts = [*(("", text) for text in self._weaker), *committed, ("", self._strongest)]
        lines = [(directory, *line) for directory, text in texts for line in _parse(text)]
        macros = {
            pattern.removeprefix(_MACRO): states
            for directory, pattern, states in lines
            if pattern.startswith(_MACRO) and not directory
        }
        relevant = set(self._names)
        for _ in macros:  # a macro may use another
            relevant |= {name for name, body in macros.items() if relevant & dict(body).keys()}
        rules = [
            _Rule(bytewise(os.fsencode(directory)), _ending(pattern), regex, states)
            for directory, pattern, states in reversed(lines)
            if relevant & dict(states).keys() and (regex := self._regex(pattern))
        ]
        return rules, macros

    def _regex(self, pattern: str) -> re.Pattern[str] | None:
        """Compile a pattern, unless git ignores it or it can match no file."""
        if pattern.startswith((_MACRO, "!")) or pattern.endswith("/"):
            return None
        try:
            return re.compile(git_pattern(pattern), self._flags)
        except ValueError:
            return None


def is_attribute_file(path: str) -> bool:
    """Return whether a path names a .gitattributes, in any case since some disks ignore case."""
    return path.rpartition("/")[2].lower() == ".gitattributes"


def _parse(text: bytes) -> Iterator[tuple[str, States]]:
    for line in text.removeprefix(codecs.BOM_UTF8).split(b"\n"):
        pattern, *words = line.split() or [b"#"]
        if pattern.startswith(b"#") or len(line) >= _LONGEST_LINE:
            continue
        if quoted := re.match(rb'\s*"((?:[^"\\]|\\["\\abfnrtv]|\\[0-3][0-7]{2})*)"(.*)', line):
            pattern = quoted[1].decode("unicode_escape").encode("latin-1")
            words = quoted[2].split()
        states = list(map(_state, map(os.fsdecode, words)))
        if all(re.fullmatch(r"[\w.][\w.-]*", name, re.ASCII) for name, _ in states):
            yield bytewise(pattern), states


def _ending(pattern: str) -> str:
    """Return the plain characters at the end of a pattern, in lower case."""
    return re.split(r"[^a-z0-9._]", pattern.lower())[-1]


def _state(word: str) -> tuple[str, Value]:
    name, equals, value = word.partition("=")
    if name.startswith(("-", "!")):
        return name[1:], False if name.startswith("-") else None
    return name, value if equals else True

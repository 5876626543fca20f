"""Find the owners of a path in a CODEOWNERS file, by the rules of GitHub or of GitLab."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from graft.fastpath import dependencies
from graft.git import commits
from graft.git.patterns import compile_pattern
from graft.git.repository import Repository
from graft.system import files
from graft.system.reporter import Reporter

PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
_LARGEST = 3 << 20  # GitHub loads no larger file
_WORD = re.compile(r"(?:\\.|\S)+")
_OWNER = re.compile(r"@[\w.-]+(/[\w.-]+)?|[^@]+@[^@]+")
_PLAIN_NAME = re.compile(r"[^*?\\\[]+")
# What only GitLab has: a section's heading with its default owners, a nested group, and a role.
_HEADING = re.compile(r"\s*\^?\[([^\]]+)\](?:\[\s*\d*\s*\])?(\s.*|)")
_GITLAB_OWNER = re.compile(r"@[\w.-]+(/[\w.-]+){2,}|@@\w+")


class _Rule(NamedTuple):
    excludes: bool  # first, since no later line can undo an exclusion
    line: int
    section: str
    pattern: re.Pattern[str]
    owners: Sequence[str]


class Owners:
    """The rules of one CODEOWNERS file, whose path is `where`."""

    def __init__(self, text: str, where: str, reporter: Reporter) -> None:
        # Each rule is filed under a name that a path must contain to match it, or else under "".
        self._rules: dict[str, list[_Rule]] = defaultdict(list)
        self._sections = {"": 0}  # the position of each
        self._section = ""
        self._default_owners: list[str] = []
        lines = re.split(r"\r\n?|\n", text)
        read = self._read_for_gitlab if _is_for_gitlab(where, lines) else self._read_for_github
        for number, line in enumerate(lines, 1):
            if _words_before_comment(line):
                try:
                    read(number, line)
                except ValueError as error:
                    reporter.warn(f"{where}:{number}: this line is skipped: {error}")

    def _read_for_github(self, number: int, line: str) -> None:
        pattern, *owners = _words_before_comment(line)
        if pattern.startswith(("!", "\\#")):
            raise ValueError("a pattern cannot start with ! or \\#")
        if wrong := next((owner for owner in owners if not _OWNER.fullmatch(owner)), None):
            raise ValueError(f"'{wrong}' is no @user, @org/team or email address")
        without_ranges = re.sub(
            r"(\\.)|([\[\]])", lambda found: found[1] or f"\\{found[2]}", pattern
        )
        compiled = compile_pattern(without_ranges, below=not pattern.endswith("/*"))
        self._file(pattern, _Rule(False, number, "", compiled, owners))

    def _read_for_gitlab(self, number: int, line: str) -> None:
        if heading := _HEADING.fullmatch(line):
            self._section, self._default_owners = heading[1].lower(), _owners_in(heading[2].split())
            self._sections.setdefault(self._section, len(self._sections))
            return
        written, *words = _WORD.findall(line)
        pattern = re.sub(r"\*\*+$", "*", written.removeprefix("!"))
        anywhere = "" if pattern.startswith("/") else "**/"
        compiled = compile_pattern(anywhere + pattern, below=pattern.endswith("/"))
        excludes = written.startswith("!")
        owners = [] if excludes else _owners_in(words) or self._default_owners
        self._file(pattern, _Rule(excludes, number, self._section, compiled, owners))

    def _file(self, pattern: str, rule: _Rule) -> None:
        name = next(filter(_PLAIN_NAME.fullmatch, reversed(pattern.split("/"))), "")
        self._rules[name].append(rule)

    def of(self, path: str) -> str:
        """Return the owners on each section's last line that matches, joined by a space."""
        rules = (rule for name in {"", *path.split("/")} for rule in self._rules.get(name, ()))
        found: dict[str, Sequence[str]] = {}
        for rule in sorted(rules, reverse=True):
            if rule.section not in found and rule.pattern.search(path):
                found[rule.section] = rule.owners
        in_order = sorted(found, key=self._sections.__getitem__)
        return " ".join(dict.fromkeys(owner for section in in_order for owner in found[section]))


def _is_for_gitlab(where: str, lines: list[str]) -> bool:
    """Tell by the file's directory or, where both services look, by what only GitLab allows."""
    if where.startswith((".github/", ".gitlab/")):
        return where.startswith(".gitlab/")
    owners = (word for line in lines for word in _words_before_comment(line)[1:])
    return any(map(_HEADING.fullmatch, lines)) or any(map(_GITLAB_OWNER.fullmatch, owners))


def _words_before_comment(line: str) -> list[str]:
    return _WORD.findall(re.split(r"(?:^|(?<!\\)\s)#", line)[0])


def _owners_in(words: list[str]) -> list[str]:
    """GitLab passes over any word that is no owner, even a `#`."""
    bare = (word.rstrip(",") for word in words)
    return [word for word in bare if _OWNER.fullmatch(word) or _GITLAB_OWNER.fullmatch(word)]


def load(repository: Repository, reporter: Reporter) -> Owners:
    """Read the working tree's CODEOWNERS or, in a bare repository, that of HEAD."""
    for place in PLACES:
        if (text := _read(repository, place)) is not None:
            return Owners(text, place, reporter)
    places = ".github/, the root, docs/ or .gitlab/"
    reporter.warn(f"no file has an owner, as there is no CODEOWNERS in {places}")
    return Owners("", "", reporter)


def _read(repository: Repository, place: str) -> str | None:
    if repository.root is None:
        content = commits.read_file(repository, repository.resolve("HEAD"), place)
        return None if content is None else content.decode("utf-8-sig", "surrogateescape")
    dependencies.track(path := f"{repository.root}/{place}")
    return files.read_text(path, _LARGEST) if os.path.isfile(path) else None

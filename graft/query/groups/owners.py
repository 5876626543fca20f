"""Find the owners of a path in a CODEOWNERS file, by GitHub's rules."""

import os
import re
from collections import defaultdict
from typing import NamedTuple

from graft.fastpath import dependencies
from graft.git import commits
from graft.git.patterns import compile_pattern
from graft.git.repository import Repository
from graft.system import files
from graft.system.reporter import Reporter

PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
_LARGEST = 3 << 20  # GitHub loads no larger file
_WORD = re.compile(r"(?:\\.|\S)+")
_OWNER = re.compile(r"@[\w.-]+(/[\w.-]+)?|[^@]+@[^@]+")
_PLAIN_NAME = re.compile(r"[^*?\\]+")


class _Rule(NamedTuple):
    line: int
    pattern: re.Pattern[str]
    owners: str


class Owners:
    """The rules of one CODEOWNERS file, whose path is `where`."""

    def __init__(self, text: str, where: str, reporter: Reporter) -> None:
        # Each rule is filed under a name that a path must contain to match it, or else under "".
        self._rules: dict[str, list[_Rule]] = defaultdict(list)
        for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
            if words := _WORD.findall(re.split(r"(?:^|(?<!\\)\s)#", line)[0]):
                try:
                    self._add(number, *words)
                except ValueError as error:
                    reporter.warn(f"{where}:{number}: this line is skipped: {error}")

    def _add(self, line: int, pattern: str, *owners: str) -> None:
        if pattern.startswith(("!", "\\#")):
            raise ValueError("a pattern cannot start with ! or \\#")
        if wrong := next((owner for owner in owners if not _OWNER.fullmatch(owner)), None):
            raise ValueError(f"'{wrong}' is no @user, @org/team or email address")
        without_ranges = re.sub(
            r"(\\.)|([\[\]])", lambda found: found[1] or f"\\{found[2]}", pattern
        )
        compiled = compile_pattern(without_ranges, below=not pattern.endswith("/*"))
        name = next(filter(_PLAIN_NAME.fullmatch, reversed(pattern.split("/"))), "")
        self._rules[name].append(_Rule(line, compiled, " ".join(owners)))

    def of(self, path: str) -> str:
        """Return the owners on the last line that matches, joined by a space. It may be none."""
        rules = (rule for name in {"", *path.split("/")} for rule in self._rules.get(name, ()))
        last_first = sorted(rules, reverse=True)
        return next((rule.owners for rule in last_first if rule.pattern.search(path)), "")


def load(repository: Repository, reporter: Reporter) -> Owners:
    """Read the working tree's CODEOWNERS or, in a bare repository, that of HEAD."""
    for place in PLACES:
        if (text := _read(repository, place)) is not None:
            return Owners(text, place, reporter)
    reporter.warn("no file has an owner, as there is no CODEOWNERS in .github/, the root or docs/")
    return Owners("", "", reporter)


def _read(repository: Repository, place: str) -> str | None:
    if repository.root is None:
        content = commits.read_file(repository, repository.resolve("HEAD"), place)
        return None if content is None else content.decode("utf-8-sig", "surrogateescape")
    dependencies.track(path := f"{repository.root}/{place}")
    return files.read_text(path, _LARGEST) if os.path.isfile(path) else None

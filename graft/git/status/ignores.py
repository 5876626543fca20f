"""Decide which untracked paths git ignores.

libgit2 decides, with two exceptions: it drops a `!name` that undoes a rule of another file, which
would hide an untracked file, and it takes no path that is not UTF-8. Those are decided here.
"""

import functools
import os
import re

from graft.git import settings
from graft.git.patterns import bytewise, git_pattern
from graft.git.repository import Repository


class Ignores:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._outer = settings.ignore_files(repository)
        self._ignore_case = repository.enabled("core.ignoreCase", False)
        self._lines: dict[str, list[str]] = {}
        self._negated: dict[str, frozenset[str]] = {}

    def __contains__(self, path: str) -> bool:
        """Return whether a path is ignored. A directory's path must end with a slash."""
        try:
            ignored = self._repository.raw.path_is_ignored(path)
        except UnicodeEncodeError:
            return self._apply_rules(path)
        parts = path.rstrip("/").split("/")
        negated = self._negated_in("".join(f"{part}/" for part in parts[:-1]))
        if "" in negated or not negated.isdisjoint(map(str.lower, parts)):
            return self._apply_rules(path)
        return ignored

    def _rules(self, directory: str) -> list[str]:
        if directory not in self._lines:
            own = f"{self._repository.root}/{directory}.gitignore"
            lines = self._lines[directory] = []
            for path in [own] if directory else [*self._outer, own]:
                text = os.fsdecode(settings.read_rules(path)).removeprefix("\ufeff")
                lines += re.split(r"\r?\n", text)
        return self._lines[directory]

    def _negated_in(self, directory: str) -> frozenset[str]:
        """Return the names, in lower case, that `!` rules apply to; "" stands for a complex one."""
        if directory not in self._negated:
            parent = directory[:-1].rpartition("/")[0]
            above = self._negated_in(parent and parent + "/") if directory else frozenset()
            names = (
                line[1:].rstrip().rstrip("/").rpartition("/")[2]
                for line in self._rules(directory)
                if line.startswith("!")
            )
            own = {"" if re.search(r"[\\\[]", name) else name.lower() for name in names}
            self._negated[directory] = above | own
        return self._negated[directory]

    def _apply_rules(self, path: str) -> bool:
        """Apply the last matching rule to each parent in turn. All in an ignored one is ignored."""
        starts = [0, *(match.end() for match in re.finditer("/(?=.)", path, re.DOTALL))]
        for depth, end in enumerate([*starts[1:], len(path)]):
            ignored = False
            for start in starts[: depth + 1]:
                for line in self._rules(path[:start]):
                    if _matches(line, path[start:end], self._ignore_case):
                        ignored = not line.startswith("!")
            if ignored:
                return True
        return False


def _matches(line: str, path: str, ignore_case: bool) -> bool:
    """Return whether a line of an ignore file matches the path itself, not one of its parents."""
    pattern = _compile(line, path.endswith("/"), ignore_case)
    return bool(pattern and pattern.fullmatch(bytewise(os.fsencode(path.rstrip("/")))))


@functools.lru_cache(maxsize=4096)
def _compile(line: str, for_directory: bool, ignore_case: bool) -> re.Pattern[str] | None:
    line = re.sub(r"(?<!\\) +$", "", line)
    if line.startswith("#") or (line.endswith("/") and not for_directory):
        return None
    try:
        source = git_pattern(bytewise(os.fsencode(line.removeprefix("!").removesuffix("/"))))
    except ValueError:  # git skips such a pattern too
        return None
    folding = re.IGNORECASE | re.ASCII if ignore_case else 0  # git folds only ASCII letters
    return re.compile(source, re.DOTALL | folding)

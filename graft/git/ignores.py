"""Which untracked paths git ignores.

libgit2 decides, with two exceptions: it drops a `!name` that undoes a rule of another file, which
would hide an untracked file, and it takes no path that is not UTF-8. pathspec decides those.
"""

import functools
import os
import re

from graft.git import settings
from graft.git.repository import Repository


class Ignores:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._outer = settings.ignore_files(repository)
        self._lines: dict[str, list[str]] = {}
        self._negated: dict[str, frozenset[str]] = {}

    def __contains__(self, path: str) -> bool:
        """A directory's path ends with a slash."""
        try:
            ignored = self._repository.raw.path_is_ignored(path)
        except UnicodeEncodeError:
            return self._by_the_rules(path)
        parts = path.rstrip("/").split("/")
        negated = self._negated_in("".join(f"{part}/" for part in parts[:-1]))
        if "" in negated or not negated.isdisjoint(parts):
            return self._by_the_rules(path)
        return ignored

    def _rules(self, directory: str) -> list[str]:
        if directory not in self._lines:
            own = f"{self._repository.root}/{directory}.gitignore"
            lines = self._lines[directory] = []
            for path in [own] if directory else [*self._outer, own]:
                lines += re.split(r"\r?\n", os.fsdecode(settings.read(path)).removeprefix("\ufeff"))
        return self._lines[directory]

    def _negated_in(self, directory: str) -> frozenset[str]:
        """The last components of the `!` rules in force there; "" for any that needs matching."""
        if directory not in self._negated:
            parent = directory[:-1].rpartition("/")[0]
            above = self._negated_in(parent and parent + "/") if directory else frozenset()
            names = (
                line[1:].rstrip().rstrip("/").rpartition("/")[2]
                for line in self._rules(directory)
                if line.startswith("!")
            )
            own = {"" if re.search(r"[\\\[]", name) else name for name in names}
            self._negated[directory] = above | own
        return self._negated[directory]

    def _by_the_rules(self, path: str) -> bool:
        """Each level is judged by the last rule that matches it; nothing escapes an ignored one."""
        starts = [0, *(match.end() for match in re.finditer("/(?=.)", path, re.DOTALL))]
        for depth, end in enumerate([*starts[1:], len(path)]):
            ignored = False
            for start in starts[: depth + 1]:
                name = path[start:end]
                for line in self._rules(path[:start]):
                    rule = _rule(line)
                    applies = rule and (name.endswith("/") or not rule[1])
                    if rule and applies and rule[0].search(name.rstrip("/")):
                        ignored = not line.startswith("!")
            if ignored:
                return True
        return False


@functools.lru_cache(maxsize=4096)
def _rule(line: str) -> tuple[re.Pattern[str], bool] | None:
    """A line's pattern for a path itself (not for what lies below), and if it wants a directory."""
    from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern

    line = re.sub(r"(?<!\\) +$", "", line)
    try:
        pattern, _ = GitIgnoreBasicPattern.pattern_to_regex(line.removesuffix("/"))
        if pattern is None:
            return None
        return re.compile(pattern.replace("(?:/|$)", "$"), re.DOTALL), line.endswith("/")
    except (ValueError, re.error):
        return None

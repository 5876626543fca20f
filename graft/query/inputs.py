"""Match paths against a query's `cache.inputs`, the files that it says it reads."""

import fnmatch
import functools
import os
import posixpath
import re

from graft.config import Query
from graft.errors import ConfigError
from graft.git.patterns import compile_pattern
from graft.git.tree_hash import TreeHasher

_SPECIAL = re.compile(r"[*?\[\\]")


class Inputs:
    """The compiled patterns of one query. All paths are from the repository's root."""

    def __init__(self, query: Query, prefix: str) -> None:
        self._rules: list[tuple[re.Pattern[str], bool]] = []
        self._included: list[list[str]] = []
        self._literal: list[re.Pattern[str]] = []
        self.literal_paths: list[str] = []  # the patterns that have no wildcard
        for written in query.inputs:
            included, body = not written.startswith("!"), written.removeprefix("!")
            pattern = _from_root(body, prefix)
            try:
                if f"{pattern}/".startswith("/../"):
                    raise ValueError("it leaves the repository")
                rule = compile_pattern(pattern, below=True)
            except ValueError as error:
                where = query.lines["inputs"]
                raise ConfigError(f"{where}: bad pattern '{written}': {error}") from None
            self._rules.append((rule, included))
            if included:
                self._included.append(pattern.strip("/").split("/"))
            if included and not _SPECIAL.search(body):
                self._literal.append(rule)
                self.literal_paths.append(posixpath.normpath(prefix + body.lstrip("/")))
        self.matches = functools.lru_cache(maxsize=1 << 16)(self._matches)
        self.hasher = TreeHasher(self.matches, self.may_match_below)

    def _matches(self, path: str) -> bool:
        return next((keep for rule, keep in reversed(self._rules) if rule.search(path)), False)

    def may_match_below(self, directory: str) -> bool:
        parts = directory.split("/")
        return any(_leads_into(pattern, parts) for pattern in self._included)

    def reach(self, path: str, root: str) -> bool:
        """Return whether a path below `root` is an input, or a directory that may hold one."""
        return self.matches(path) or (
            os.path.isdir(f"{root}/{path}") and self.may_match_below(path)
        )

    def names_literally(self, path: str) -> bool:
        """Return whether a pattern without wildcards names the path or a directory above it."""
        return any(rule.search(path) for rule in self._literal)

    def names_itself(self, path: str) -> bool:
        """Return whether a pattern without wildcards names this very path."""
        above = path.rstrip("/").rpartition("/")[0] + "/"
        return any(rule.search(path) and not rule.search(above) for rule in self._literal)


def _from_root(pattern: str, prefix: str) -> str:
    """Rewrite a pattern of the graft.yaml at `prefix` as one anchored at the root."""
    anchored = "/" in pattern.rstrip("/") or pattern.rstrip("/") in (".", "..")
    base = re.sub(r"([*?\[\\])", r"\\\1", prefix)
    joined = posixpath.normpath(base + ("" if anchored else "**/") + pattern.lstrip("/"))
    if f"/{joined}".endswith("/*") and not pattern.endswith("/"):
        joined += "*"  # as for git, a directory that matches takes all below it
    if joined == ".":
        return "/**"
    return f"/{joined}/" if pattern.endswith("/") else f"/{joined}"


def _leads_into(pattern: list[str], directory: list[str]) -> bool:
    for wanted, part in zip(pattern, directory, strict=False):
        if wanted == "**":
            return True
        if not ("\\" in wanted or "[" in wanted or fnmatch.fnmatchcase(part, wanted)):
            return False
    return True

"""Match paths against a query's `cache.inputs`, the files that it says it reads."""

import fnmatch
import functools
import itertools
import os
import posixpath
import re

from graft.config import Query
from graft.errors import ConfigError
from graft.git.patterns import compile_pattern
from graft.git.trees.tree_hash import TreeHasher

_WILDCARD = re.compile(r"[*?\\]")
_BRACKETS = re.compile(r"(?<!\\)(\[[^\]/]+\])")
_EXTENDED_GLOB = re.compile(r"(?<!\\)[?*+@!]\(.*\)")


def extended_glob(query: Query) -> str | None:
    """Return the first pattern like `*.@(js|ts)`, which gitignore reads as a plain name."""
    return next(filter(_EXTENDED_GLOB.search, query.inputs), None)


class Inputs:
    """The compiled patterns of one query. All paths are from the repository's root."""

    def __init__(self, query: Query, prefix: str) -> None:
        self._rules: list[tuple[re.Pattern[str], bool]] = []
        self._included: list[list[str]] = []
        self._literal: list[re.Pattern[str]] = []
        self.literal_paths: list[str] = []  # the patterns that have no wildcard
        for written in query.inputs:
            try:
                self._add(written, prefix)
            except ValueError as error:
                where = query.lines["inputs"]
                raise ConfigError(f"{where}: bad pattern '{written}': {error}") from None
        self.matches = functools.lru_cache(maxsize=1 << 16)(self._matches)
        self.hasher = TreeHasher(self.matches, self.may_match_below)

    def _add(self, written: str, prefix: str) -> None:
        included, body = not written.startswith("!"), written.removeprefix("!")
        for reading in _readings(body) if included else [body]:
            if f"{(pattern := _from_root(reading, prefix))}/".startswith("/../"):
                raise ValueError("it leaves the repository")
            self._rules.append((rule := compile_pattern(pattern, below=True), included))
            if included:
                self._included.append(pattern.strip("/").split("/"))
        if included and not _WILDCARD.search(body):
            self._literal.append(rule)
            self.literal_paths.append(posixpath.normpath(prefix + body.lstrip("/")))

    def _matches(self, path: str) -> bool:
        return next((keep for rule, keep in reversed(self._rules) if rule.search(path)), False)

    def may_match_below(self, directory: str) -> bool:
        parts = directory.split("/")
        return any(_leads_into(pattern, parts) for pattern in self._included)

    def leads_through(self, path: str) -> bool:
        """Return whether a pattern spells out the path, or the way through it, without `**`."""
        parts = path.split("/")
        direct = (each for each in self._included if "**" not in each[: len(parts)])
        return any(len(each) >= len(parts) and _leads_into(each, parts) for each in direct)

    def reach(self, path: str, root: str) -> bool:
        """Return whether a path below `root` is an input, or a directory that may hold one."""
        is_directory = os.path.isdir(f"{root}/{path}")
        return self.matches(path) or (is_directory and self.may_match_below(path))

    def leaves_out(self, path: str) -> bool:
        """Return whether no input can be at or below a path, whatever files it may hold."""
        included = reversed(self._included)
        for rule, keep in reversed(self._rules):
            if keep and _leads_into(next(included), path.split("/")):
                return False
            if not keep and rule.search(f"{path}/\0/\0"):  # only a rule for all of it matches that
                break
        return True

    def names_literally(self, path: str) -> bool:
        """Return whether a pattern without wildcards names the path or a directory above it."""
        return any(rule.search(path) for rule in self._literal)

    def names_exact_path(self, path: str) -> bool:
        """Return whether a pattern without wildcards names this very path."""
        above = path.rstrip("/").rpartition("/")[0] + "/"
        return any(rule.search(path) and not rule.search(above) for rule in self._literal)


def _readings(pattern: str) -> list[str]:
    """Return the pattern with each [...] as a set of characters and as a name, as in app/[id]/.

    The last reading has only names.
    """
    if len(pieces := _BRACKETS.split(pattern)) > 11:  # many brackets are read all alike
        return [pattern, _BRACKETS.sub(r"\\\1", pattern)]
    choices = ([piece, f"\\{piece}"] if at % 2 else [piece] for at, piece in enumerate(pieces))
    return list(map("".join, itertools.product(*choices)))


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

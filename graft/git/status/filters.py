"""Find the working tree's files that libgit2 cannot compare with their blobs.

It lacks LFS, filter drivers and other encodings, and expands only the first `$Id` of a file.
"""

import contextlib
import os
import re
from collections.abc import Callable, Iterable

import pygit2

from graft.errors import RepositoryError
from graft.git import settings
from graft.git.checkout.conversion import is_recoded
from graft.git.patterns import compile_pattern
from graft.git.repository import Repository

LFS = "LFS"
_ATTRIBUTES = ("filter", "working-tree-encoding", "ident")


class Filters:
    def __init__(self, repository: Repository, rules: Iterable[bytes]) -> None:
        """`rules` are the contents of the tree's .gitattributes files."""
        self._repository = repository
        text = b"\n".join([*map(settings.read_rules, settings.attribute_files(repository)), *rules])
        self._may_have = {
            name: _prefilter(lines)
            for name in _ATTRIBUTES
            if (lines := re.findall(rb"(?m)^.*\s%s\b" % name.encode(), text))
        }
        self._miscased = None
        if pygit2.LIBGIT2_VER < (1, 9, 1) and repository.enabled("core.ignoreCase", False):
            self._miscased = _matched_only_in_another_case(text)

    def _attribute(self, path: str, name: str) -> object:
        """Return a path's attribute. libgit2 is slow, so it is asked only if a rule may match."""
        if name not in self._may_have or not self._may_have[name](path):
            return None
        return self._repository.raw.get_attr(os.fsencode(path), name)

    def conversion(self, path: str) -> str | None:
        """Return `LFS`, a description of another conversion that only git applies, or None."""
        if self._miscased and (pattern := self._miscased(path)):
            raise RepositoryError(
                f"git applies the attributes of '{pattern}' to {path}, since core.ignoreCase is "
                f"set, but libgit2 {pygit2.LIBGIT2_VERSION} does not",
                "Upgrade to libgit2 1.9.1, or write the pattern for both cases, as in *.[bB]at.",
            )
        if not self._may_have:
            return None
        raw, driver = self._repository.raw, self._attribute(path, "filter")
        if driver == "lfs":
            return LFS
        if isinstance(driver, str) and any(
            self._repository.setting(f"filter.{driver}.{step}")
            for step in ("smudge", "clean", "process")
        ):
            return f"the filter '{driver}'"
        encoding, ident = (self._attribute(path, name) for name in _ATTRIBUTES[1:])
        if not (isinstance(encoding, str) or ident) or path not in raw.index:
            return None
        content = raw[raw.index[path].id].read_raw()
        if ident and not _at_most_one_ident(content):
            return "ident to more than one $Id"
        recoded = isinstance(encoding, str) and is_recoded(content, encoding)
        return f"working-tree-encoding={encoding}" if recoded else None


def _at_most_one_ident(content: bytes) -> bool:
    """Return whether libgit2, which expands only the first `$Id`, does what git would."""
    starts = [match.start() for match in re.finditer(rb"\$Id(:[^$\n]*)?\$", content)]
    return b"$Id" not in content or starts == [content.index(b"$Id")]


def _matched_only_in_another_case(rules: bytes) -> Callable[[str], str | None]:
    """Return a search for the converting pattern that a path matches only if case is ignored."""
    converting = rb"(?m)^\s*([^#\s]\S*)[ \t].*\b(?:text|eol|crlf|binary|filter|ident|encoding)"
    compiled = {}
    for pattern in map(os.fsdecode, re.findall(converting, rules)):
        with contextlib.suppress(ValueError):
            exact = compile_pattern(f"**/{pattern.lstrip('/')}", below=False)
            compiled[pattern] = exact, re.compile(exact.pattern, re.DOTALL | re.I | re.ASCII)

    def find(path: str) -> str | None:
        for pattern, (exact, folded) in compiled.items():
            if folded.search(path) and not exact.search(path):
                return pattern
        return None

    return find


def _prefilter(lines: Iterable[bytes]) -> Callable[[str], bool]:
    """Return a quick test that accepts every path that these rules match, and few others."""
    texts = {_required_text(line.split()[0]) for line in lines}
    search = re.compile("|".join(map(re.escape, texts)), re.IGNORECASE).search
    return lambda path: bool(search(path))


def _required_text(pattern: bytes) -> str:
    """Return text that occurs in every path that the pattern matches."""
    if not pattern.isascii() or re.search(rb'^!|["\\\[]', pattern):
        return ""
    return max(re.split(r"[*?]", pattern.decode()), key=len).strip("/")

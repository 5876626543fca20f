"""Read .gitattributes files, to find the few paths that are worth asking libgit2 about."""

import contextlib
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

import pygit2
from pygit2.enums import FileMode

from graft.git.patterns import compile_pattern
from graft.git.repository import entry_in

_NAME = ".gitattributes"
_NO_CONVERSION = re.compile(
    rb"[-!]|eol=lf|(text|binary|linguist|gitlab|export|diff|merge|whitespace)\b"
)


class MisreadRule(NamedTuple):
    """A rule that git applies and libgit2 does not."""

    may_match: Callable[[str], bool]
    converts: bool  # False if the rule can only switch a conversion off
    why: str


def is_attribute_file(path: str) -> bool:
    """Return whether a path names a .gitattributes, in any case since some disks ignore case."""
    return path[-len(_NAME) - 1 :].lower() in (_NAME, f"/{_NAME}")


def read_from_tree(tree: pygit2.Tree, path: str) -> bytes:
    entry = entry_in(tree, path)
    return entry.data if isinstance(entry, pygit2.Blob) else b""


def misread_rules(rules: bytes) -> Iterator[MisreadRule]:
    macros: set[bytes] = set()  # those that are defined further down
    for line in reversed(rules.split(b"\n")):
        pattern, *states = line.split() or [b"#"]
        if quoted := re.match(rb'\s*"(.*)"(.*)', line):
            converts = not all(map(_NO_CONVERSION.match, quoted[2].split()))
            yield MisreadRule(_prefilter([quoted[1]]), converts, "a pattern in quotes")
        elif not pattern.startswith(b"#") and not macros.isdisjoint(states):
            yield MisreadRule(
                _prefilter([pattern]), True, "a macro that is used above its definition"
            )
        if pattern.startswith(b"[attr]"):
            macros.add(pattern.removeprefix(b"[attr]"))


def matched_only_in_another_case(rules: bytes) -> Callable[[str], str | None]:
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


def prefilter(lines: Iterable[bytes]) -> Callable[[str], bool]:
    """Return a quick test that accepts every path that these rules match, and few others."""
    return _prefilter(words[0] for words in map(bytes.split, lines) if words)


def _prefilter(patterns: Iterable[bytes]) -> Callable[[str], bool]:
    texts = set(map(_required_text, patterns))
    search = re.compile("|".join(map(re.escape, texts)), re.IGNORECASE).search
    return lambda path: bool(texts and search(path))


def _required_text(pattern: bytes) -> str:
    """Return text that occurs in every path that the pattern matches."""
    if not pattern.isascii() or re.search(rb'^!|["\\\[]', pattern):
        return ""
    return max(re.split(r"[*?]", pattern.decode()), key=len).strip("/")


def affected_paths(
    paths: Collection[str], changed: Iterable[str], old: pygit2.Tree, new: pygit2.Tree
) -> Iterator[str]:
    """Yield the paths whose attributes may differ, given the attribute files that `changed`."""
    for file in changed:
        directory, may_match = file[: -len(_NAME)], prefilter(_changed_lines(file, old, new))
        yield from (path for path in paths if path.startswith(directory) and may_match(path))


def _changed_lines(file: str, old: pygit2.Tree, new: pygit2.Tree) -> list[bytes]:
    """Return the lines of both versions of a file, without their common start and end."""
    if any(file in tree and tree[file].filemode == FileMode.LINK for tree in (old, new)):
        return [b"*"]
    before, after = (read_from_tree(tree, file).split(b"\n") for tree in (old, new))
    for _ in range(2):
        while before and after and before[-1] == after[-1]:
            del before[-1], after[-1]
        before.reverse()
        after.reverse()
    return before + after

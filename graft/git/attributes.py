"""Git's attribute files, as far as graft must know them without asking about every path."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

import pygit2
from pygit2.enums import FileMode

from graft.git.repository import entry_in

_NAME = ".gitattributes"
_NO_CONVERSION = re.compile(
    rb"[-!]|eol=lf|(text|binary|linguist|gitlab|export|diff|merge|whitespace)\b"
)


class Misread(NamedTuple):
    """A rule that git applies and libgit2 does not."""

    may_match: Callable[[str], bool]
    converts: bool  # or else it can only keep a file from being converted
    why: str


def is_rules(path: str) -> bool:
    """In any case of letters, which some file systems disregard."""
    return path[-len(_NAME) - 1 :].lower() in (_NAME, f"/{_NAME}")


def in_tree(tree: pygit2.Tree, path: str) -> bytes:
    entry = entry_in(tree, path)
    return entry.data if isinstance(entry, pygit2.Blob) else b""


def misread(rules: bytes) -> Iterator[Misread]:
    macros: set[bytes] = set()  # those that are defined further down
    for line in reversed(rules.split(b"\n")):
        pattern, *states = line.split() or [b"#"]
        if quoted := re.match(rb'\s*"(.*)"(.*)', line):
            converts = not all(map(_NO_CONVERSION.match, quoted[2].split()))
            yield Misread(_test([quoted[1]]), converts, "a pattern in quotes")
        elif not pattern.startswith(b"#") and not macros.isdisjoint(states):
            yield Misread(_test([pattern]), True, "a macro that is used above its definition")
        if pattern.startswith(b"[attr]"):
            macros.add(pattern.removeprefix(b"[attr]"))


def concerned(lines: Iterable[bytes]) -> Callable[[str], bool]:
    """A quick test that every path passes to which one of these rules applies, and few others."""
    return _test(words[0] for words in map(bytes.split, lines) if words)


def _test(patterns: Iterable[bytes]) -> Callable[[str], bool]:
    clues = set(map(_clue, patterns))
    search = re.compile("|".join(map(re.escape, clues)), re.IGNORECASE).search
    return lambda path: bool(clues and search(path))


def _clue(pattern: bytes) -> str:
    """A text that is in every path that the pattern matches."""
    if not pattern.isascii() or re.search(rb'^!|["\\\[]', pattern):
        return ""
    return max(re.split(r"[*?]", pattern.decode()), key=len).strip("/")


def affected(
    paths: Collection[str], changed: Iterable[str], old: pygit2.Tree, new: pygit2.Tree
) -> Iterator[str]:
    """At least those of the paths whose attributes differ, given the rule files that do."""
    for file in changed:
        directory, may_match = file[: -len(_NAME)], concerned(_edited(file, old, new))
        yield from (path for path in paths if path.startswith(directory) and may_match(path))


def _edited(file: str, old: pygit2.Tree, new: pygit2.Tree) -> list[bytes]:
    """The lines of both versions, but for those that both start or end with."""
    if any(file in tree and tree[file].filemode == FileMode.LINK for tree in (old, new)):
        return [b"*"]
    before, after = (in_tree(tree, file).split(b"\n") for tree in (old, new))
    for _ in range(2):
        while before and after and before[-1] == after[-1]:
            del before[-1], after[-1]
        before.reverse()
        after.reverse()
    return before + after

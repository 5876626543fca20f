"""Git's attribute files, as far as graft must know them without asking about every path."""

import os
import re
from collections.abc import Iterable, Iterator

import pygit2
from pygit2.enums import FileMode

_NAME = ".gitattributes"
_CONVERSION = re.compile(rb"crlf|ident|filter=|working-tree-encoding=")
_HARMLESS = re.compile(rb"[-!]?(linguist|gitlab|export|diff|merge|whitespace)\b")


def is_rules(path: str) -> bool:
    """In any case of letters, which some file systems disregard."""
    return path[-len(_NAME) - 1 :].lower() in (_NAME, f"/{_NAME}")


def in_tree(tree: pygit2.Tree, path: str) -> bytes:
    entry = tree[path] if path in tree else None  # noqa: SIM401
    return entry.data if isinstance(entry, pygit2.Blob) else b""


def misread(rules: dict[str, bytes]) -> Iterator[tuple[str, str]]:
    """The rule files by which libgit2 may write other bytes than git, and why."""
    if not any(map(_CONVERSION.search, rules.values())):
        return
    for path, content in rules.items():
        used: set[bytes] = set()
        for pattern, *states in filter(None, map(bytes.split, content.split(b"\n"))):
            if pattern.startswith(b"#"):
                continue
            if pattern.startswith(b"[attr]") and pattern.removeprefix(b"[attr]") in used:
                yield path, "libgit2 cannot apply a macro that is used above its definition"
            if pattern.startswith(b'"'):
                states = b" ".join([pattern, *states]).rpartition(b'"')[2].split()
                if not all(map(_HARMLESS.match, states)):
                    yield path, "libgit2 cannot apply a pattern in quotes"
            used.update(states)


def affected(
    paths: Iterable[str], changed: Iterable[str], old: pygit2.Tree, new: pygit2.Tree
) -> Iterator[str]:
    """At least those of the paths whose attributes differ, given the rule files that do."""
    clues = {(file[: -len(_NAME)], clue) for file in changed for clue in _clues(file, old, new)}
    if len(clues) > 100:  # quicker than trying each on every path
        clues = {(directory, "") for directory, _ in clues}
    for path in paths:
        folded = path.lower()
        if any(path.startswith(directory) and clue in folded for directory, clue in clues):
            yield path


def _clues(file: str, old: pygit2.Tree, new: pygit2.Tree) -> Iterator[str]:
    """For each rule that may have changed, a text that is in every path that it matches."""
    if any(file in tree and tree[file].filemode == FileMode.LINK for tree in (old, new)):
        yield ""
    before, after = (in_tree(tree, file).split(b"\n") for tree in (old, new))
    for _ in range(2):  # drop the lines that both end with, then those that both start with
        while before and after and before[-1] == after[-1]:
            del before[-1], after[-1]
        before.reverse()
        after.reverse()
    for line in map(os.fsdecode, before + after):
        if words := line.split():
            plain = words[0].isascii() and not re.search(r'^!|["\\\[]', words[0])
            yield re.split(r"[*?]", words[0].lower())[-1].strip("/") if plain else ""

"""Questions about commits' trees that need no checkout."""

import contextlib
import hashlib
import os
import posixpath
from collections.abc import Callable, Iterator
from typing import NamedTuple

import pygit2
from pygit2.enums import FileMode

from graft.git.repository import FAILURES, Repository

_REMEMBERED = 100_000


class Selected(NamedTuple):
    digest: str | None  # None if no file is selected
    leak: tuple[str, str] | None  # a link that is, and the file behind it that is not


class _Subtree(NamedTuple):
    digest: bytes
    links: tuple[tuple[str, str], ...]  # path and target, of those that may lead to selected files


class Selection:
    """Digests the files that two tests select. A subtree that was seen before costs nothing."""

    def __init__(self, wants: Callable[[str], bool], may_want_below: Callable[[str], bool]) -> None:
        self._wants, self._may_want_below = wants, may_want_below
        self._known: dict[tuple[str, bytes], _Subtree] = {}
        self._tight: set[tuple[str, str, bytes]] = set()  # links to trees that do not leak

    def at(self, repository: Repository, commit: str) -> Selected:
        if len(self._known) > _REMEMBERED:
            self._known, self._tight = {}, set()
        with repository.reading(f"read the files of {commit[:7]}"):
            top = repository.commit(commit).tree
            digest, links = self._subtree(top, "")
            leaks = (leak for link, target in links for leak in self._leaks(top, link, target))
            return Selected(digest.hex()[:32] or None, next(leaks, None))

    def _subtree(self, tree: pygit2.Tree, prefix: str) -> _Subtree:
        if (known := self._known.get((prefix, tree.id.raw))) is not None:
            return known
        selected, attributes = [], b""
        links: list[tuple[str, str]] = []
        for entry in tree:
            path, mode, content = f"{prefix}{entry.name}", entry.filemode, b""
            if isinstance(entry, pygit2.Tree):
                if self._may_want_below(path):
                    content, below = self._subtree(entry, f"{path}/")
                    links += below
            elif self._wants(path) or (mode == FileMode.COMMIT and self._may_want_below(path)):
                content = entry.id.raw
            elif entry.name == ".gitattributes":
                attributes = entry.id.raw  # it decides the bytes that selected files get
            if mode == FileMode.LINK and (content or self._may_want_below(path)):
                target = posixpath.join(prefix, os.fsdecode(entry.read_raw()))
                links.append((path, posixpath.normpath(target)))
            if content:
                selected.append(b"%o %s\0%s" % (mode, entry.raw_name, content))
        digest = hashlib.sha256(b"".join(selected) + attributes).digest() if selected else b""
        return self._known.setdefault((prefix, tree.id.raw), _Subtree(digest, tuple(links)))

    def _leaks(self, top: pygit2.Tree, path: str, target: str) -> Iterator[tuple[str, str]]:
        """The files that are selected as `path` or below it, but not by their own names."""
        if f"{target}/".startswith(("/", "../", "./")):
            return  # outside the repository, or all of it
        found = top[target] if target in top else None  # noqa: SIM401
        if not isinstance(found, pygit2.Tree):
            if self._wants(path) and not self._wants(target):
                yield path, target
        elif self._may_want_below(path) and (path, target, found.id.raw) not in self._tight:
            for entry in found:
                yield from self._leaks(top, f"{path}/{entry.name}", f"{target}/{entry.name}")
            self._tight.add((path, target, found.id.raw))  # the caller stops at the first leak


def changed_paths(repository: Repository, old: str | None, new: str) -> list[str]:
    """With no old commit, all of the new one's."""
    with repository.reading(f"compare the files of {new[:7]}"):
        tree = repository.commit(new).tree
        diff = tree.diff_to_tree(repository.commit(old).tree) if old else tree.diff_to_tree()
        return [os.fsdecode(delta.new_file.raw_path) for delta in diff.deltas]


def tracked_paths(repository: Repository) -> list[str]:
    """Those in the index or, if that is unreadable or empty, in HEAD."""
    with contextlib.suppress(*FAILURES):
        if paths := [entry.path for entry in repository.raw.index]:
            return paths
    if repository.raw.head_is_unborn:
        return []
    return changed_paths(repository, None, repository.resolve("HEAD"))

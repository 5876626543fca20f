"""Hash the files of a commit that match some patterns, without checking them out."""

import hashlib
import os
from collections.abc import Callable, Container
from itertools import chain
from typing import NamedTuple

import pygit2
from pygit2.enums import FileMode

from graft.git.repository import Repository, entry_in

_MAX_REMEMBERED = 100_000


class TreeHash(NamedTuple):
    digest: str | None  # None if no file is selected
    links: dict[str, str]  # path -> target, of unselected links on the way to selected files
    # A selected path that leads through a link to an unselected file, and that file's real path.
    # The digest then misses that file's content.
    leak: tuple[str, str] | None
    candidates: tuple[str, ...]  # all links that are selected or may lead to selected files


class _Subtree(NamedTuple):
    digest: bytes
    links: tuple[str, ...]  # those that may lead to selected files


class TreeHasher:
    """Hashes the files that `matches` selects. A subtree that was seen before costs nothing."""

    def __init__(
        self, matches: Callable[[str], bool], may_match_below: Callable[[str], bool]
    ) -> None:
        self._matches, self._may_match_below = matches, may_match_below
        self._known: dict[tuple[str, bytes], _Subtree] = {}
        self._escapes: dict[tuple[str, str, bytes], list[str]] = {}

    def hash(self, repository: Repository, commit: str) -> TreeHash:
        if len(self._known) > _MAX_REMEMBERED:
            self._known, self._escapes = {}, {}
        with repository.attempting(f"read the files of {commit[:7]}"):
            top = repository.commit(commit).tree
            digest, listed = self._subtree(top, "")
            links = dict.fromkeys(listed)
            crossed: dict[str, str] = {}
            leak = None
            for link in links:
                real, way = _resolve(top, link)
                if real is not None:
                    matters, leak = self._follow_link(top, link, real, links)
                elif matters := self._matches(link) or _is_directory(repository, top, link):
                    leak = link, os.fsdecode(top[link].read_raw())  # it leads out of the tree
                if leak:
                    break
                if matters:
                    crossed |= {path: to for path, to in way.items() if not self._matches(path)}
        if crossed and digest:
            digest = hashlib.sha256(digest + ascii(sorted(crossed.items())).encode()).digest()
        return TreeHash(digest.hex()[:32] or None, crossed, leak, listed)

    def selects_any(self, repository: Repository, commit: str) -> bool:
        """Return whether a commit has a selected file, reading no more trees than need be."""
        with repository.attempting(f"read the files of {commit[:7]}"):
            pending = [("", repository.commit(commit).tree)]
            while pending:
                prefix, tree = pending.pop()
                for entry in tree:
                    path = f"{prefix}{entry.name}"
                    if not isinstance(entry, pygit2.Tree):
                        if self._selects(path, entry):
                            return True
                    elif self._may_match_below(path):
                        pending.append((f"{path}/", entry))
        return False

    def _subtree(self, tree: pygit2.Tree, prefix: str) -> _Subtree:
        if (known := self._known.get((prefix, tree.id.raw))) is not None:
            return known
        selected, attributes = [], b""
        links: list[str] = []
        for entry in tree:
            path, mode, content = f"{prefix}{entry.name}", entry.filemode, b""
            if isinstance(entry, pygit2.Tree):
                if self._may_match_below(path):
                    content, below = self._subtree(entry, f"{path}/")
                    links += below
            elif self._selects(path, entry):
                content = entry.id.raw
            elif entry.name == ".gitattributes":
                attributes = entry.id.raw  # it decides the bytes that selected files get
            if mode == FileMode.LINK and (content or self._may_match_below(path)):
                links.append(path)
            if content:
                selected.append(b"%o %s\0%s" % (mode, entry.raw_name, content))
        digest = hashlib.sha256(b"".join(selected) + attributes).digest() if selected else b""
        return self._known.setdefault((prefix, tree.id.raw), _Subtree(digest, tuple(links)))

    def _follow_link(
        self, top: pygit2.Tree, link: str, real: str, links: Container[str]
    ) -> tuple[bool, tuple[str, str] | None]:
        """Return whether any file is selected through a link, and the first leak through it."""
        entry = entry_in(top, real) if real else top
        if not isinstance(entry, pygit2.Tree):
            matters = self._selects(link, entry)
            return matters, (link, real) if matters and not self._selects(real, entry) else None
        if not self._may_match_below(link):
            return False, None
        digest, inner = self._subtree(entry, f"{link}/")
        # A link inside the target is safe only if it is also followed under its real path.
        unseen = (path for path in inner if _real_path(path, link, real) not in links)
        path = next(chain(self._matched_only_via(entry, link, real), unseen), None)
        return bool(digest or inner), (path, _real_path(path, link, real)) if path else None

    def _matched_only_via(self, tree: pygit2.Tree, alias: str, real: str) -> list[str]:
        """Return the files of a tree that are selected below `alias` but not below `real`."""
        if (key := (alias, real, tree.id.raw)) not in self._escapes:
            found: list[str] = []
            for entry in tree:
                seen, own = f"{alias}/{entry.name}", f"{real}/{entry.name}".lstrip("/")
                if isinstance(entry, pygit2.Tree):
                    found += (
                        self._matched_only_via(entry, seen, own)
                        if self._may_match_below(seen)
                        else ()
                    )
                elif self._selects(seen, entry) and not self._selects(own, entry):
                    found.append(seen)
            self._escapes[key] = found
        return self._escapes[key]

    def _selects(self, path: str, entry: pygit2.Object | None) -> bool:
        return self._matches(path) or (_is_submodule(entry) and self._may_match_below(path))


def _is_directory(repository: Repository, top: pygit2.Tree, link: str) -> bool:
    """Return whether a link that leads out of the tree finds a directory on this machine."""
    target = os.fsdecode(top[link].read_raw())
    return os.path.isdir(os.path.join(repository.root or "/", os.path.dirname(link), target))


def _real_path(path: str, link: str, target: str) -> str:
    return (target + path.removeprefix(link)).lstrip("/")


def _is_submodule(entry: pygit2.Object | None) -> bool:
    return entry is not None and entry.filemode == FileMode.COMMIT


def _resolve(top: pygit2.Tree, path: str) -> tuple[str | None, dict[str, str]]:
    """Return a path's real path (None if outside the tree) and the links on the way to it."""
    done: list[str] = []
    links: dict[str, str] = {}
    ahead = path.split("/")[::-1]
    for _ in range(1000):
        if not ahead:
            return "/".join(done), links
        if (name := ahead.pop()) == "..":
            if not done:
                break
            done.pop()
        elif name not in ("", "."):
            entry = entry_in(top, here := "/".join([*done, name]))
            if _is_submodule(entry):
                return here, links
            if entry is None or entry.filemode != FileMode.LINK:
                done.append(name)
            elif (target := os.fsdecode(entry.read_raw())).startswith("/"):
                break
            else:
                links[here] = target
                ahead += target.split("/")[::-1]
    return None, links

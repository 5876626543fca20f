"""The digest of some of a commit's files, with no checkout."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import pygit2
from pygit2.enums import FileMode

from graft.git.repository import Repository

_REMEMBERED = 100_000
_DEEPEST = 3  # links to directories within such links, which multiply


class Selected(NamedTuple):
    digest: str | None  # None if no file is selected
    links: dict[str, str]  # not selected, but on the way to files that are -> their targets
    leak: tuple[str, str] | None  # a path through a link that is selected, and its file that is not


class _Subtree(NamedTuple):
    digest: bytes
    links: tuple[str, ...]  # those that may lead to selected files


class Selection:
    """Digests the files that two tests select. A subtree that was seen before costs nothing."""

    def __init__(self, wants: Callable[[str], bool], may_want_below: Callable[[str], bool]) -> None:
        self._wants, self._may_want_below = wants, may_want_below
        self._known: dict[tuple[str, bytes], _Subtree] = {}

    def at(self, repository: Repository, commit: str) -> Selected:
        if len(self._known) > _REMEMBERED:
            self._known = {}
        with repository.reading(f"read the files of {commit[:7]}"):
            top = repository.commit(commit).tree
            digest, links = self._subtree(top, "")
            crossed: dict[str, str] = {}
            leak = None
            for path, real, way in self._behind(top, links):
                crossed |= {link: target for link, target in way.items() if not self._wants(link)}
                if real is not None and not self._covers(top, real):
                    leak = path, real
                    break
        if crossed and digest:
            digest = hashlib.sha256(digest + ascii(sorted(crossed.items())).encode()).digest()
        return Selected(digest.hex()[:32] or None, crossed, leak)

    def _subtree(self, tree: pygit2.Tree, prefix: str) -> _Subtree:
        if (known := self._known.get((prefix, tree.id.raw))) is not None:
            return known
        selected, attributes = [], b""
        links: list[str] = []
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
                links.append(path)
            if content:
                selected.append(b"%o %s\0%s" % (mode, entry.raw_name, content))
        digest = hashlib.sha256(b"".join(selected) + attributes).digest() if selected else b""
        return self._known.setdefault((prefix, tree.id.raw), _Subtree(digest, tuple(links)))

    def _behind(
        self, top: pygit2.Tree, links: Iterable[str]
    ) -> Iterator[tuple[str, str | None, dict[str, str]]]:
        """Each selected path through these links, its real path, and the links on the way."""
        pending: list[tuple[str, str, dict[str, str]]] = [(link, link, {}) for link in links]
        while pending:
            path, unresolved, before = pending.pop()
            real, way = _resolve(top, unresolved)
            if not before.keys().isdisjoint(way):
                continue  # a loop
            entry = _entry(top, real) if real else None
            if isinstance(entry, pygit2.Tree):
                if self._may_want_below(path) and len(before) < _DEEPEST:
                    pending += (
                        (f"{path}/{e.name}", f"{real}/{e.name}", before | way) for e in entry
                    )
            elif self._wants(path) or (_is_submodule(entry) and self._may_want_below(path)):
                yield path, real or None, before | way

    def _covers(self, top: pygit2.Tree, path: str) -> bool:
        return self._wants(path) or (
            _is_submodule(_entry(top, path)) and self._may_want_below(path)
        )


def _entry(top: pygit2.Tree, path: str) -> pygit2.Object | None:
    return top[path] if path in top else None  # noqa: SIM401


def _is_submodule(entry: pygit2.Object | None) -> bool:
    return entry is not None and entry.filemode == FileMode.COMMIT


def _resolve(top: pygit2.Tree, path: str) -> tuple[str | None, dict[str, str]]:
    """The real path, up to any submodule, and the links on the way. None: it leaves the tree."""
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
            entry = _entry(top, here := "/".join([*done, name]))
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

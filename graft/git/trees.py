"""Questions about commits' trees that need no checkout."""

import hashlib
import os
from collections.abc import Callable

import pygit2
from pygit2.enums import FileMode

from graft.git.repository import Repository

_REMEMBERED = 100_000


class Selection:
    """Digests the files that two tests select. A subtree that was seen before costs nothing."""

    def __init__(self, wants: Callable[[str], bool], may_want_below: Callable[[str], bool]) -> None:
        self._wants, self._may_want_below = wants, may_want_below
        self._known: dict[tuple[str, bytes], bytes] = {}

    def digest(self, repository: Repository, commit: str) -> str | None:
        """None if no file is selected."""
        if len(self._known) > _REMEMBERED:
            self._known = {}
        with repository.reading(f"read the files of {commit[:7]}"):
            return self._digest(repository.commit(commit).tree, "").hex()[:32] or None

    def _digest(self, tree: pygit2.Tree, prefix: str) -> bytes:
        if (known := self._known.get((prefix, tree.id.raw))) is not None:
            return known
        selected, attributes = [], b""
        for entry in tree:
            path, mode, content = f"{prefix}{entry.name}", entry.filemode, b""
            if isinstance(entry, pygit2.Tree):
                content = self._digest(entry, f"{path}/") if self._may_want_below(path) else b""
            elif self._wants(path) or (mode == FileMode.COMMIT and self._may_want_below(path)):
                content = entry.id.raw
            elif entry.name == ".gitattributes":
                attributes = entry.id.raw  # it decides the bytes that selected files get
            if content:
                selected.append(b"%o %s\0%s" % (mode, entry.raw_name, content))
        found = hashlib.sha256(b"".join(selected) + attributes).digest() if selected else b""
        self._known[prefix, tree.id.raw] = found
        return found


def changed_paths(repository: Repository, old: str | None, new: str) -> list[str]:
    """With no old commit, all of the new one's."""
    with repository.reading(f"compare the files of {new[:7]}"):
        tree = repository.commit(new).tree
        diff = tree.diff_to_tree(repository.commit(old).tree) if old else tree.diff_to_tree()
        return [os.fsdecode(delta.new_file.raw_path) for delta in diff.deltas]

"""Work out what a checkout of a commit holds, and what changes from one commit to the next."""

import os
import stat

import pygit2
from pygit2.enums import FileMode

from graft.errors import RepositoryError
from graft.git.checkout import conversion
from graft.git.checkout.attribute_rules import AttributeRules
from graft.git.checkout.writer import TreeFile, is_safe
from graft.git.repository import Repository
from graft.git.trees.objects import Objects


class CommitFiles:
    """The files, links and submodules of the latest tree, by path."""

    def __init__(self, repository: Repository, store: Repository) -> None:
        """`repository` has the settings, and `store` the objects."""
        self.by_path: dict[str, TreeFile] = {}
        self._tree: pygit2.Tree | None = None
        self._rules = AttributeRules(repository, Objects(store), conversion.ATTRIBUTES)
        self._rule_files: dict[str, bytes] = {}  # by directory, with its final slash

    def move_to(self, tree: pygit2.Tree) -> set[str]:
        """Return the paths that are new, gone or different, if only in their attributes."""
        entries = _changed_entries(self._tree, tree)
        self._tree = tree
        for path, (blob, mode) in list(entries.items()):
            if os.path.basename(path) == ".gitattributes":
                directory = path.removesuffix(".gitattributes")
                self._rule_files.pop(directory, None)
                if stat.S_ISREG(mode):
                    self._rule_files[directory] = blob
                for other, file in self.by_path.items():
                    if other.startswith(directory):
                        entries.setdefault(other, (file.blob, file.mode))
        changed = set()
        for path, (blob, mode) in entries.items():
            if not mode:
                del self.by_path[path]
                changed.add(path)
                continue
            file = TreeFile(blob, mode, self._attributes(path) if stat.S_ISREG(mode) else {})
            if file != self.by_path.get(path):
                self.by_path[path] = file
                changed.add(path)
        return changed

    def submodule_at(self, path: str) -> str | None:
        """Return the commit of the submodule at a path, if there is one."""
        file = self.by_path.get(path)
        return file.blob.hex() if file and file.mode == FileMode.COMMIT else None

    def _attributes(self, path: str) -> conversion.Attributes:
        above = [each for each in self._rule_files.items() if path.startswith(each[0])]
        return self._rules.of(path, tuple(sorted(above)))


def _changed_entries(old: pygit2.Tree | None, new: pygit2.Tree) -> dict[str, tuple[bytes, int]]:
    """Return the new id and mode of each path that differs. The mode is 0 if it is gone."""
    diff = new.diff_to_tree(swap=True) if old is None else old.diff_to_tree(new)
    found: dict[str, tuple[bytes, int]] = {}
    for delta in diff.deltas:
        file = delta.new_file
        path = os.fsdecode(file.raw_path)
        if not is_safe(path):
            raise RepositoryError(f"the commit holds the unsafe path '{path}'")
        if file.mode or path not in found:  # a change of type is a deletion and an addition
            found[path] = file.id.raw, int(file.mode)
    return found

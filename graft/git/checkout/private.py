"""The private repository that a temporary worktree belongs to.

It borrows the user's objects and has copies of all else. So a command reads what it would read in
a worktree of the user's repository, and nothing that it writes gets there.
"""

import contextlib
import os
import stat
import tempfile

import pygit2

from graft.fastpath.dependencies import signature_of
from graft.git.checkout import snapshot
from graft.git.checkout.cleaning import Unusable
from graft.git.repository import Repository
from graft.git.workarounds import FAILURES
from graft.system import files

_NOBODY = pygit2.Signature("graft", "graft", 0, 0)
_DIRECTORIES = ("hooks", "info", "objects/info", "objects/pack", "refs/heads", "refs/tags")


class PrivateRepository:
    def __init__(self, source: Repository, commit: str, root: str, scratch: str) -> None:
        """Create it inside `scratch`, with one worktree at `root`: empty, detached at `commit`."""
        self._git_dir = tempfile.mkdtemp(prefix="git-", dir=scratch)
        self._name = os.path.basename(self._git_dir)  # of the worktree
        self._files = snapshot.BLANK
        os.mkdir(f"{self._git_dir}/worktrees")
        self._write()
        self._raw = raw = Repository(self._git_dir, bare=True).raw
        # libgit2 adds a worktree only by checking a branch out. `_write` drops this empty one.
        raw.create_commit("HEAD", _NOBODY, _NOBODY, "", raw.TreeBuilder().write(), [])
        raw.add_worktree(self._name, root)
        files.remove(f"{self._git_dir}/worktrees/{self._name}/logs")
        self._files = snapshot.take(source, self._git_dir)
        self._write()
        self.worktree = Repository(f"{root}/.git")
        self.worktree.raw.set_head(source.commit(commit).id)

    def is_lost(self) -> bool:
        """Return whether a file is gone that git cannot do without, and so would not delete."""
        needed = ("HEAD", "config", "objects/info/alternates")
        return not all(os.path.exists(f"{self._git_dir}/{path}") for path in needed)

    def restore(self) -> None:
        """Undo whatever a command wrote to the repository. The worktree is not touched."""
        if any(signature_of(path) != then for path, then in self._signatures.items()):
            entries = f"{self._git_dir}/worktrees"
            if os.path.realpath(entries) != entries:
                raise Unusable
            self._write()

    def close(self) -> None:
        """Prune the worktree. Its files and the repository go with the scratch directory."""
        with contextlib.suppress(*FAILURES):
            self._raw.lookup_worktree(self._name).prune(3)  # 3: although valid or locked
        # NFS and FUSE cannot remove the directory while libgit2 has packed-refs mapped.
        self._raw.free()
        self.worktree.raw.free()

    def _write(self) -> None:
        """Replace all but the worktree's entry with the snapshot."""
        top = self._git_dir
        for directory, kept in ((top, "worktrees"), (f"{top}/worktrees", self._name)):
            for name in set(os.listdir(directory)) - {kept}:
                files.remove(f"{directory}/{name}")
        directories = {"", "worktrees"}
        for each in {*_DIRECTORIES, *map(os.path.dirname, self._files)}:
            os.makedirs(f"{top}/{each}", exist_ok=True)
            directories.update(files.upwards(each))
        for path, (content, mode) in self._files.items():
            if stat.S_ISLNK(mode):
                os.symlink(os.fsdecode(content), f"{top}/{path}")
            else:
                with open(os.open(f"{top}/{path}", os.O_WRONLY | os.O_CREAT, mode), "wb") as file:
                    file.write(content)
        paths = [f"{top}/{path}" for path in (*directories, *self._files)]
        self._signatures = {path: signature_of(path) for path in paths}

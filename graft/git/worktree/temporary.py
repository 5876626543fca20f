"""Check commits out in temporary worktrees, reusing one from commit to commit."""

import contextlib

from graft.errors import RepositoryError
from graft.git.repository import Repository
from graft.git.workarounds import FAILURES
from graft.git.worktree.checkout import Checkout
from graft.git.worktree.cleaning import Unusable
from graft.git.worktree.scratch import Scratch, add_detached
from graft.system.signals import shielded


class Worktrees:
    """One thread's temporary worktrees: a single one, unless queries keep different paths.

    Each is made at its first checkout, and reused for later ones.
    """

    def __init__(self, repository: Repository, parent: str | None = None) -> None:
        self._repository, self._parent = repository, parent
        self._scratches: dict[tuple[str, ...], Scratch] = {}
        self._checkouts: dict[tuple[str, ...], Checkout] = {}

    def close(self) -> None:
        with shielded():
            self._checkouts.clear()
            for scratch in self._scratches.values():
                scratch.close()

    def check_out(self, commit: str, keep: tuple[str, ...] = ()) -> Checkout:
        """Return a clean checkout of the commit. Only the untracked paths in `keep` may remain."""
        if previous := self._checkouts.pop(keep, None):
            with contextlib.suppress(Unusable, *FAILURES):
                previous.switch(commit)
                return self._checkouts.setdefault(keep, previous)
        scratch = self._scratches.setdefault(keep, Scratch(self._repository, self._parent))
        scratch.close()
        try:
            with self._repository.attempting(f"check out {commit[:7]} in a temporary worktree"):
                root = add_detached(self._repository, commit, directory := scratch.make())
                checkout = Checkout(root, commit, self._repository, directory, keep)
                return self._checkouts.setdefault(keep, checkout)
        except RepositoryError as error:
            scratch.close()
            if ".git/worktrees" in error.cause or "already checked out" in error.cause:
                error.remedy = "An entry in .git/worktrees may be broken: try `git worktree prune`."
            raise

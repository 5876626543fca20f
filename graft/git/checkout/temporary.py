"""Check commits out in temporary worktrees, reusing one from commit to commit."""

import contextlib

from graft.errors import RepositoryError
from graft.git.checkout.checkout import Checkout, Shared
from graft.git.checkout.cleaning import Unusable
from graft.git.checkout.mtimes import Mtimes
from graft.git.checkout.scratch import Scratch
from graft.git.repository import Repository
from graft.git.workarounds import FAILURES
from graft.system.signals import shielded


class Worktrees:
    """One thread's temporary worktrees: a single one, unless queries keep different paths.

    Each is made at its first checkout and reused for later ones, with the refs that it began with.
    """

    def __init__(self, repository: Repository, parent: str | None = None) -> None:
        self._repository, self._parent = repository, parent
        self._scratches: dict[tuple[str, ...], Scratch] = {}
        self._checkouts: dict[tuple[str, ...], Checkout] = {}

    def close(self) -> None:
        if not self._scratches:
            return
        with shielded():
            while self._checkouts:
                self._checkouts.popitem()[1].close()
            while self._scratches:
                self._scratches.popitem()[1].close()

    def check_out(self, commit: str, keep: tuple[str, ...] = ()) -> Checkout:
        """Return a clean checkout of the commit. Only the untracked paths in `keep` may remain."""
        if previous := self._checkouts.pop(keep, None):  # a switch that raises leaves it half done
            with contextlib.suppress(Unusable, RepositoryError, *FAILURES):
                previous.switch(commit)
                return self._checkouts.setdefault(keep, previous)
            previous.close()
        source = self._repository
        scratch = self._scratches.setdefault(keep, Scratch(source, self._parent))
        scratch.close()
        with source.attempting(f"check out {commit[:7]} in a temporary worktree"):
            directory = scratch.make()
            shared = Shared(source, directory, f"{directory}/{source.name}", Mtimes())
            return self._checkouts.setdefault(keep, Checkout(shared, commit, source, keep=keep))

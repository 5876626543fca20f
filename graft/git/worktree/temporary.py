"""Temporary worktrees that never outlast their maker by more than one run of graft.

Before anything is made, an intent file in the git directory names it. Its maker keeps it locked,
so an unlocked one tells the next run what a killed one left: a directory, a worktree entry and a
throwaway branch, all under the same name.
"""

from __future__ import annotations

import contextlib
import os
import re
import tempfile
from collections.abc import Collection
from contextlib import AbstractContextManager

from graft.errors import RepositoryError
from graft.fastpath.witness import NOBODY, Witness
from graft.git.repository import FAILURES, Repository
from graft.git.worktree.checkout import Checkout
from graft.git.worktree.linked import TEMPORARY as PREFIX
from graft.git.worktree.manifest import Spoiled
from graft.system import files
from graft.system.signals import shielded

_NAME = re.compile(PREFIX + "-[0-9a-f]{16}")


class Scratch:
    """A temporary directory that is gone after `close` or, after a kill, after the next run."""

    def __init__(self, repository: Repository, parent: str | None = None) -> None:
        self._repository, self._parent = repository, parent
        self._intent: tuple[str, int] | None = None

    def make(self) -> str:
        repository, name = self._repository, f"{PREFIX}-{os.urandom(8).hex()}"
        path = f"{os.path.realpath(self._parent or tempfile.gettempdir())}/{name}"
        with _worktree_lock(repository):
            _remove_abandoned(repository)
            with shielded():
                os.makedirs(_intents(repository), exist_ok=True)
                self._intent = name, files.open_locked(f"{_intents(repository)}/{name}")
            os.write(self._intent[1], b"%d %s" % (os.getpid(), os.fsencode(path)))
        os.mkdir(path, 0o700)
        return path

    def close(self) -> None:
        with shielded():
            if self._intent:
                (name, lock), self._intent = self._intent, None
                try:
                    # What cannot be removed now keeps its intent, for the next run.
                    with contextlib.suppress(*FAILURES):
                        _remove_files(self._repository, name)
                        with _worktree_lock(self._repository):
                            _remove_traces(self._repository, name)
                finally:
                    os.close(lock)


class Worktrees:
    """One thread's temporary worktrees: a single one, unless queries keep different paths.

    Each is made at its first checkout, and reused for later ones.
    """

    def __init__(self, repository: Repository, parent: str | None = None) -> None:
        self._repository, self._parent = repository, parent
        self._scratches: dict[tuple[str, ...], Scratch] = {}
        self._checkouts: dict[tuple[str, ...], Checkout] = {}

    def __enter__(self) -> Worktrees:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with shielded():
            self._checkouts.clear()
            for scratch in self._scratches.values():
                scratch.close()

    def at(self, commit: str, keep: tuple[str, ...] = ()) -> Checkout:
        """A pristine checkout of the commit, but for the untracked paths in `keep`."""
        if previous := self._checkouts.pop(keep, None):
            with contextlib.suppress(Spoiled, *FAILURES):
                previous.switch(commit)
                return self._checkouts.setdefault(keep, previous)
        scratch = self._scratches.setdefault(keep, Scratch(self._repository, self._parent))
        scratch.close()
        try:
            with self._repository.reading(f"check out {commit[:7]} in a temporary worktree"):
                return self._checkouts.setdefault(keep, self._add(commit, scratch.make(), keep))
        except RepositoryError as error:
            scratch.close()
            if ".git/worktrees" in error.cause or "already checked out" in error.cause:
                error.remedy = "An entry in .git/worktrees may be broken: try `git worktree prune`."
            raise

    def _add(self, commit: str, scratch: str, keep: Collection[str]) -> Checkout:
        root = add_detached(self._repository, commit, scratch)
        return Checkout(root, commit, self._repository, scratch, keep)


def add_detached(repository: Repository, commit: str, scratch: str) -> str:
    """Add an empty worktree inside a `Scratch`, whose name its entry takes. Returns its root."""
    name, root = os.path.basename(scratch), f"{scratch}/{repository.name}"
    with _worktree_lock(repository):
        # libgit2 adds a worktree only on a branch, and its last step is to check that out, which
        # would hold up all other workers. With the branch gone, that step fails at once.
        branch = repository.raw.references.create(f"refs/heads/{name}", commit)
        repository.raw.references.delete(branch.name)
        try:
            repository.raw.add_worktree(name, root, branch)
        except FAILURES:
            if not os.path.exists(f"{repository.common_dir}/worktrees/{name}/HEAD"):
                raise
        Repository(f"{root}/.git").raw.set_head(repository.commit(commit).id)
    return root


def clean_up(repository: Repository, witness: Witness = NOBODY) -> None:
    """Remove what killed runs left. A receipt must not hide the next such thing."""
    if os.path.exists(_intents(repository)):
        with contextlib.suppress(*FAILURES), _worktree_lock(repository, wait=False):
            _remove_abandoned(repository)
    witness.file(_intents(repository))
    for name in files.names_in(_intents(repository)):
        owner = _read_intent(repository, name)[0]
        if owner.isdigit():
            witness.process(int(owner))
        else:
            witness.doubt()


def _worktree_lock(repository: Repository, wait: bool = True) -> AbstractContextManager[None]:
    """libgit2 misreads a worktree that is half added, so one is added or pruned at a time."""
    return files.directory_lock(repository.common_dir, wait)


def _intents(repository: Repository) -> str:
    return f"{repository.common_dir}/{PREFIX}"


def _read_intent(repository: Repository, name: str) -> tuple[str, str]:
    """The maker's process id, and its directory."""
    try:
        text = os.fsdecode(files.read(f"{_intents(repository)}/{name}", 1 << 20))
    except OSError:
        text = ""
    owner, _, scratch = text.partition(" ")
    return owner, scratch


def _remove_abandoned(repository: Repository) -> None:
    names = files.names_in(_intents(repository))
    names += files.names_in(f"{repository.common_dir}/worktrees")
    for name in filter(_NAME.fullmatch, set(names)):
        with contextlib.ExitStack() as stack:
            try:
                intent = stack.enter_context(open(f"{_intents(repository)}/{name}", "rb+"))
                if not files.try_lock(intent.fileno()):
                    continue
            except FileNotFoundError:
                pass
            except PermissionError:
                continue  # another user's
            with contextlib.suppress(*FAILURES):
                _remove_files(repository, name)
                _remove_traces(repository, name)
    files.remove_if_empty(_intents(repository))


def _remove_files(repository: Repository, name: str) -> None:
    scratch = _read_intent(repository, name)[1]
    if os.path.basename(scratch) == name:
        files.remove(scratch)


def _remove_traces(repository: Repository, name: str) -> None:
    common = repository.common_dir
    with contextlib.suppress(*FAILURES):
        repository.raw.lookup_worktree(name).prune(3)  # 3: although valid or locked
    files.remove(f"{common}/worktrees/{name}")  # libgit2 cannot look up a half-written entry
    files.remove_if_empty(f"{common}/worktrees")
    branch = f"refs/heads/{name}"
    files.remove(f"{common}/{branch}.lock")
    if branch in repository.raw.references:
        repository.raw.references.delete(branch)
    files.remove(f"{common}/logs/{branch}")
    files.remove(f"{_intents(repository)}/{name}")
    files.remove_if_empty(_intents(repository))

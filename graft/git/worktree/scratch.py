"""Temporary directories that are removed even if graft is killed.

Before a directory is made, an intent file in the git directory names it. Its process keeps that
file locked, so an unlocked one tells the next run what a killed one left: the directory, a
worktree entry and a throwaway branch, all under the same name.
"""

import contextlib
import os
import re
import tempfile
from contextlib import AbstractContextManager

from graft.fastpath import dependencies
from graft.git import workarounds
from graft.git.repository import Repository
from graft.git.workarounds import FAILURES
from graft.system import files
from graft.system.signals import shielded

PREFIX = "graft-tmp"
_NAME = re.compile(PREFIX + "-[0-9a-f]{16}")


class Scratch:
    """A temporary directory that is gone after `close` or, after a kill, after the next run."""

    def __init__(self, repository: Repository, parent: str | None = None) -> None:
        self._repository, self._parent = repository, parent
        self._intent: tuple[str, int] | None = None

    def __enter__(self) -> str:
        try:
            return self.make()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_: object) -> None:
        self.close()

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
                            _remove_from_git(self._repository, name)
                finally:
                    os.close(lock)


def add_detached(repository: Repository, commit: str, scratch: str) -> str:
    """Add an empty worktree inside a `Scratch`, whose name its entry takes. Returns its root."""
    name, root = os.path.basename(scratch), f"{scratch}/{repository.name}"
    with _worktree_lock(repository):
        workarounds.add_empty_worktree(repository.raw, repository.common_dir, name, root, commit)
        Repository(f"{root}/.git").raw.set_head(repository.commit(commit).id)
    return root


def clean_up(repository: Repository) -> None:
    """Remove what killed runs left, and end any receipt when a run that is alive now dies."""
    if os.path.exists(_intents(repository)):
        with contextlib.suppress(*FAILURES), _worktree_lock(repository, wait=False):
            _remove_abandoned(repository)
    for name in dependencies.names_in(_intents(repository)):
        owner = _read_intent(repository, name)[0]
        if owner.isdigit():
            dependencies.track_process(int(owner))
        else:
            dependencies.mark_uncacheable()


def _worktree_lock(repository: Repository, wait: bool = True) -> AbstractContextManager[None]:
    """Let one process at a time add or prune a worktree: libgit2 misreads a half-added one."""
    return files.directory_lock(repository.common_dir, wait)


def _intents(repository: Repository) -> str:
    return f"{repository.common_dir}/{PREFIX}"


def _read_intent(repository: Repository, name: str) -> tuple[str, str]:
    """Return the process id and the directory that an intent file names."""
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
                _remove_from_git(repository, name)
    files.remove_if_empty(_intents(repository))


def _remove_files(repository: Repository, name: str) -> None:
    scratch = _read_intent(repository, name)[1]
    if os.path.basename(scratch) == name:
        files.remove(scratch)


def _remove_from_git(repository: Repository, name: str) -> None:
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

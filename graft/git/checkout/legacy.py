"""Remove what a killed run of an earlier release left in the user's git directory.

Those releases keep their intent files there, and add a worktree and a branch under the same name.
"""

import contextlib
import os

from graft.git.checkout import intents
from graft.git.repository import Repository
from graft.git.workarounds import FAILURES
from graft.system import files


def intents_of(repository: Repository) -> str:
    return f"{repository.common_dir}/{intents.PREFIX}"


def clean_up(repository: Repository) -> None:
    common, folder = repository.common_dir, intents_of(repository)
    with contextlib.suppress(*FAILURES):
        names = {*files.names_in(folder), *files.names_in(f"{common}/worktrees")}
        if not (left := list(filter(intents.NAME.fullmatch, names))) and not os.path.isdir(folder):
            return
        with files.directory_lock(common, wait=False):  # held by a run that is adding a worktree
            for name in left:
                with contextlib.suppress(*FAILURES), contextlib.ExitStack() as stack:
                    with contextlib.suppress(FileNotFoundError):
                        intent = stack.enter_context(open(f"{folder}/{name}", "rb+"))
                        if not files.try_lock(intent.fileno()):
                            continue
                    _remove_from_git(repository, name)
            intents.remove_abandoned(folder)
            files.remove_if_empty(folder)


def _remove_from_git(repository: Repository, name: str) -> None:
    common, branch = repository.common_dir, f"refs/heads/{name}"
    files.remove(f"{common}/worktrees/{name}")  # libgit2 cannot look up a half-written entry
    files.remove_if_empty(f"{common}/worktrees")
    files.remove(f"{common}/{branch}.lock")
    if branch in repository.raw.references:
        repository.raw.references.delete(branch)
    files.remove(f"{common}/logs/{branch}")

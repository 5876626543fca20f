"""Tell where a checkout stands: on which branch, and whether git is in the middle of something."""

import contextlib
import os
from typing import NamedTuple

from pygit2.enums import RepositoryState

from graft.errors import RepositoryError
from graft.git import branches, opening
from graft.git.repository import Repository
from graft.git.workarounds import FAILURES


class Standing(NamedTuple):
    """The defaults are those of a directory outside git."""

    branch: str | None = None
    is_detached: bool = False
    unfinished: str | None = None  # a git command, such as `rebase` or `merge`


def standing(root: str) -> Standing:
    with contextlib.suppress(RepositoryError, *FAILURES):
        raw = opening.open_repository(f"{root}/.git", bare=False)
        branch = branches.branch_of(raw)
        return Standing(branch, branch is None, _command(RepositoryState(raw.state())))
    return Standing()


def _command(state: RepositoryState) -> str | None:
    word = state.name.lower().partition("_")[0]
    return {"none": None, "cherrypick": "cherry-pick", "apply": "am"}.get(word, word)


def unfinished(root: str) -> str | None:
    """Return the git command that is unfinished in a checkout, such as `rebase` or `merge`."""
    return standing(root).unfinished


def has_conflict(path: str) -> bool:
    """Return whether git lists the file as unmerged."""
    with contextlib.suppress(RepositoryError, *FAILURES):
        repository = Repository.discover(os.path.dirname(path))
        inside = os.path.realpath(path).removeprefix(f"{repository.root}/")
        return inside in (repository.raw.index.conflicts or ())
    return False

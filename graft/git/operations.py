"""Tell whether git is in the middle of something, such as a rebase. Outside git, it never is."""

import contextlib
import os
from typing import NamedTuple

from pygit2.enums import RepositoryState

from graft.errors import RepositoryError
from graft.git.repository import Repository
from graft.git.workarounds import FAILURES


class Standing(NamedTuple):
    """Where a checkout stands."""

    branch: str | None = None
    is_detached: bool = False
    unfinished: str | None = None  # the git command that is, such as `rebase` or `merge`


def standing(root: str) -> Standing:
    with contextlib.suppress(RepositoryError, *FAILURES):
        raw = Repository(f"{root}/.git").raw
        head = raw.references["HEAD"].target
        branch = head.removeprefix("refs/heads/") if isinstance(head, str) else None
        return Standing(branch, branch is None, _command(RepositoryState(raw.state())))
    return Standing()


def _command(state: RepositoryState) -> str | None:
    word = state.name.lower().partition("_")[0]
    return {"none": None, "cherrypick": "cherry-pick", "apply": "am"}.get(word, word)


def unfinished(root: str) -> str | None:
    """Return the git command that is unfinished in a checkout, such as `rebase` or `merge`."""
    with contextlib.suppress(RepositoryError, *FAILURES):
        return _command(RepositoryState(Repository(f"{root}/.git").raw.state()))
    return None


def has_conflict(path: str) -> bool:
    """Return whether git lists the file as unmerged."""
    with contextlib.suppress(RepositoryError, *FAILURES):
        repository = Repository.discover(os.path.dirname(path))
        inside = os.path.realpath(path).removeprefix(f"{repository.root}/")
        return inside in (repository.raw.index.conflicts or ())
    return False

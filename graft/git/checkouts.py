"""Where git stands in the user's checkouts. Outside git, every answer is no."""

import contextlib
import os

from pygit2.enums import RepositoryState

from graft.errors import RepositoryError
from graft.git import branches, commits
from graft.git.repository import FAILURES, Repository


def operation(root: str) -> str | None:
    """The git command that is unfinished there, such as `rebase` or `merge`."""
    with contextlib.suppress(RepositoryError, *FAILURES):
        if (state := Repository(f"{root}/.git").raw.state()) != RepositoryState.NONE:
            word = RepositoryState(state).name.lower().partition("_")[0]
            return {"cherrypick": "cherry-pick", "apply": "am"}.get(word, word)
    return None


def is_detached(root: str) -> bool:
    with contextlib.suppress(RepositoryError, *FAILURES):
        return bool(Repository(f"{root}/.git").raw.head_is_detached)
    return False


def has_conflict(path: str) -> bool:
    """Whether git lists the file as unmerged."""
    with contextlib.suppress(RepositoryError, *FAILURES):
        repository = Repository.discover(os.path.dirname(path))
        inside = os.path.realpath(path).removeprefix(f"{repository.root}/")
        return inside in (repository.raw.index.conflicts or ())
    return False


def both_began_with(one: str, other: str, path: str) -> bool:
    """Whether the merge base of two checkouts has the path."""
    with contextlib.suppress(RepositoryError, *FAILURES):
        repository = Repository(f"{one}/.git")
        ours, theirs = branches.head(repository)[0], branches.head(Repository(f"{other}/.git"))[0]
        if ours and theirs and (base := commits.merge_base(repository, ours, theirs)):
            return path in repository.commit(base).tree
    return False

"""Ask about a checkout by its path: is a rebase under way, is a file in conflict, and so on.

Outside a repository, every answer is no.
"""

import contextlib
import os

from pygit2.enums import RepositoryState

from graft.errors import RepositoryError
from graft.git import branches, commits
from graft.git.repository import Repository
from graft.git.workarounds import FAILURES


def operation(root: str) -> str | None:
    """Return the git command that is unfinished in a checkout, such as `rebase` or `merge`."""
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
    """Return whether git lists the file as unmerged."""
    with contextlib.suppress(RepositoryError, *FAILURES):
        repository = Repository.discover(os.path.dirname(path))
        inside = os.path.realpath(path).removeprefix(f"{repository.root}/")
        return inside in (repository.raw.index.conflicts or ())
    return False


def has_dropped(root: str, path: str, since: str) -> bool:
    """Return whether HEAD at `root` deleted a path after it forked from the checkout `since`."""
    with contextlib.suppress(RepositoryError, *FAILURES):
        repository = Repository(f"{since}/.git")
        ours, theirs = branches.head(repository)[0], branches.head(Repository(f"{root}/.git"))[0]
        if ours and theirs and (base := commits.merge_base(repository, ours, theirs)):
            return (
                path in repository.commit(base).tree and path not in repository.commit(theirs).tree
            )
    return False

"""Tell whether git is in the middle of something, such as a rebase. Outside git, it never is."""

import contextlib
import os

from pygit2.enums import RepositoryState

from graft.errors import RepositoryError
from graft.git.repository import Repository
from graft.git.workarounds import FAILURES


def unfinished(root: str) -> str | None:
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

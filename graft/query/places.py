"""Where a command runs: in the user's own tree, or in a temporary worktree."""

import contextlib
import os
import shutil
from collections.abc import Iterator

from graft.cache.keys import Key
from graft.errors import ConfigError, QueryFailed
from graft.git import status
from graft.git.repository import LOCAL_VARIABLES
from graft.git.worktree.temporary import Scratch
from graft.query import turns
from graft.query.project import Site


def directory(site: Site, key: Key, root: str) -> str:
    place = os.path.normpath(site.place + key.query.working_dir)
    if f"{place}/".startswith("../"):
        where = key.query.lines["source"]
        raise ConfigError(f"{where}: the command's working_dir lies outside the repository")
    if not os.path.isdir(path := os.path.normpath(f"{root}/{place}")):
        raise QueryFailed(
            f"query '{key.query.name}' runs in {place}/, which does not exist at {key.commit[:7]}"
        )
    return path


def environment(site: Site, key: Key, in_place: bool) -> dict[str, str]:
    """Without the variables through which a hook would aim git at the commit being made."""
    given = {**os.environ, **site.variables}
    env = {k: value for k, value in given.items() if value is not None and k not in LOCAL_VARIABLES}
    if not in_place:
        env["GIT_NO_REPLACE_OBJECTS"] = "1"  # libgit2 checked out without them
    elif "GIT_DIR" in os.environ and not os.path.exists(f"{site.repository.root}/.git"):
        env.update(GIT_DIR=site.repository.git_dir, GIT_WORK_TREE=site.repository.root or "")
    if "GRAFT_CACHE_DIR" in env:
        env["GRAFT_CACHE_DIR"] = site.cache.root
    env.update(key.query.env)
    env.update(GRAFT_QUERY=key.query.name, GRAFT_COMMIT=key.commit, GRAFT_ROOT=site.directory)
    return env | turns.announce(site, key)


@contextlib.contextmanager
def hook_index(site: Site) -> Iterator[dict[str, str]]:
    """In a hook, let the command see the commit being made, but through a copy of its index."""
    original = status.hook_index(site.repository)
    if original is None:
        yield {}
        return
    with contextlib.closing(Scratch(site.repository)) as scratch:
        yield {"GIT_INDEX_FILE": shutil.copy2(original, scratch.make())}

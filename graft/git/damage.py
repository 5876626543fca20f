"""Say which object libgit2 could not read, why, and how to get on."""

import shlex
from collections.abc import Iterable
from pathlib import Path

import pygit2

from graft.git import workarounds
from graft.git.workarounds import FAILURES, message_of

_REPAIR = (
    "Run `git fsck`, delete any file that it calls corrupt or empty, and get the objects again "
    "with `git fetch --refetch`."
)


def explain(raw: pygit2.Repository, error: Exception) -> tuple[str, str]:
    """Return a cause, and a remedy if the error is about a missing or corrupt object."""
    if not (missing := workarounds.missing_object(error)):
        return message_of(error), _REPAIR if workarounds.is_corrupt_object(error) else ""
    for entry in workarounds.config_entries(raw.config):
        if entry.name.startswith("remote.") and entry.name.endswith(".partialclonefilter"):
            remote = shlex.quote(entry.name.partition(".")[2].rpartition(".")[0])
            return (
                f"this is a partial clone, and it lacks object {missing}",
                "graft cannot fetch objects on demand. Get them all with "
                f"`git fetch --refetch --no-filter {remote}`, or clone without --filter.",
            )
    return f"object {missing} is missing or unreadable", _REPAIR


def unreadable_commit(
    raw: pygit2.Repository, tips: Iterable[str], shallow: bool, limit: float
) -> tuple[str, str] | None:
    """Return a cause and a remedy for the nearest commit that libgit2 cannot read, if any.

    It searches `limit` generations below `tips`. libgit2's own errors do not name the commit.
    """
    depth, generation = 0, set(tips)
    seen = set(generation)
    while generation and depth <= limit:
        parents: set[str] = set()
        for commit in sorted(generation):
            try:
                found = raw[commit]
            except FAILURES as error:
                if not (shallow and isinstance(error, KeyError)):
                    return _diagnosis(raw, commit, depth, error)
            else:
                if isinstance(found, pygit2.Tag):
                    parents.add(str(found.target))
                elif isinstance(found, pygit2.Commit):
                    parents.update(map(str, found.parent_ids))
        depth, generation = depth + 1, parents - seen
        seen |= parents
    return None


def _diagnosis(
    raw: pygit2.Repository, commit: str, depth: int, error: Exception
) -> tuple[str, str]:
    try:
        raw.odb.read(commit)
    except KeyError:
        return f"commit {commit} is missing", _REPAIR
    except FAILURES:
        return f"commit {commit} is corrupt", _REPAIR
    remedy = "Name another commit or, if it is HEAD, run `git commit --amend --reset-author`."
    if depth:
        url = Path(raw.workdir or raw.path).as_uri()
        remedy = f"Work in a clone that ends above it: `git clone --depth={depth} {url} DIR`."
    reason = message_of(error).removeprefix(f"{commit}: ")
    return f"libgit2 cannot parse commit {commit} ({reason})", remedy

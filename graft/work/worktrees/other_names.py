"""Name a branch's work-state.BRANCH.json, and find those that it has under other names.

Most of those came with a merge, and are not the branch's business. A stray is one that the branch
added or edited itself: it was renamed, or it began while the file was not yet committed.
"""

import contextlib
import os
import re
import zlib
from typing import NamedTuple

from graft.errors import RepositoryError
from graft.git import branches, commits
from graft.git.repository import Repository
from graft.system import files
from graft.work.store import MAX_SIZE

NAME = re.compile(r"work-state\.[^/]+\.json")


class OtherCopy(NamedTuple):
    path: str
    is_stray: bool
    original: bytes | None  # what it held before this branch touched it, if it existed


def name_for(branch: str) -> str:
    raw = os.fsencode(branch)
    name = re.sub(rb"[^\w.-]", lambda match: b"%%%02X" % match[0][0], raw).decode()
    if len(name) > 100:
        name = f"{name[:100]}-{zlib.crc32(raw):08x}"
    return f"work-state.{name}.json"


def names_in(folder: str) -> list[str]:
    try:
        return sorted(filter(NAME.fullmatch, os.listdir(folder)))
    except (OSError, ValueError):
        return []


def unmerged(root: str, own: str) -> list[OtherCopy]:
    """Return the files beside the branch's `own` that are not as the default branch gave them."""
    folder, found = os.path.dirname(own), []
    for path in (f"{folder}/{name}" for name in names_in(folder)):
        with contextlib.suppress(OSError, RepositoryError):
            if path != own and not os.path.islink(path) and (copy := _examine(root, path)):
                found.append(copy)
    return found


def _examine(root: str, path: str) -> OtherCopy | None:
    repository = Repository(f"{root}/.git")
    head, defaults = branches.tip(repository, "HEAD"), branches.default_tips(repository)
    if not head or not defaults:
        return None
    content, inside = files.read(path, MAX_SIZE).splitlines(), os.path.relpath(path, root)

    def compared_with(tip: str) -> OtherCopy:
        fork = commits.merge_base(repository, head, tip)
        original = commits.read_file(repository, fork, inside) if fork else None
        return OtherCopy(path, original is None or original.splitlines() != content, original)

    by_default = [compared_with(tip) for tip in defaults.values()]
    if not all(each.is_stray for each in by_default):
        return None
    owner = _tip_of_owner(repository, head, path)
    return compared_with(owner) if owner else by_default[0]


def _tip_of_owner(repository: Repository, head: str, path: str) -> str | None:
    """Return the tip of the branch in a file's name. One that a rename left on origin is none."""
    from urllib.parse import unquote

    branch = unquote(os.path.basename(path).removeprefix("work-state.").removesuffix(".json"))
    if local := branches.tip(repository, f"refs/heads/{branch}"):
        return local
    remote = branches.tip(repository, f"refs/remotes/origin/{branch}")
    return remote if remote and not branches.contains(repository, head, remote) else None

"""Read what a private repository needs of the user's: config, refs, hooks and object stores."""

import contextlib
import os
import re
import stat
from collections.abc import Iterator
from typing import NamedTuple

from pygit2.enums import ConfigLevel

from graft.fastpath import dependencies
from graft.git import lfs, settings, workarounds
from graft.git.checkout.scratch import PREFIX
from graft.git.configuration import setting_text
from graft.git.repository import OWNER_FILE, Repository
from graft.system import files

_COPIED = ("shallow", "info/attributes", "info/exclude", "info/grafts")
# Refs of one worktree, and the stash, which `git stash; git stash pop` would apply to a clean tree.
_PRIVATE_REF = re.compile(rb"refs/(stash$|bisect/|worktree/|rewritten/)")
# Settings that describe the user's git directory itself.
_LAYOUT = {"core.bare", "core.worktree", "extensions.refstorage"}


class File(NamedTuple):
    content: bytes
    mode: int = 0o644  # `stat.S_IFLNK` for a link to `content`


# A repository with nothing in it. Its HEAD stays unborn, so that commands may use any branch.
BLANK = {"HEAD": File(f"ref: refs/heads/{PREFIX}\n".encode())}


def take(source: Repository, git_dir: str) -> dict[str, File]:
    """Return the files of a repository at `git_dir` that reads as `source` does, by path."""
    found = BLANK | {OWNER_FILE: File(os.fsencode(source.owner_dir))}
    for path in _COPIED:
        with contextlib.suppress(OSError):
            found[path] = File(files.read(f"{source.common_dir}/{path}", 1 << 30))
    hooks, overrides = f"{source.common_dir}/hooks", {"core.bare": "false"}
    named = os.path.expanduser(source.setting("core.hooksPath") or "")
    if os.path.normpath(named).startswith(("/", "../")) and named != os.devnull:
        hooks = os.path.join(source.root or source.git_dir, named)
        overrides["core.hooksPath"] = f"{git_dir}/hooks"
    borrowed = object_directories(source.common_dir) + source.borrowed
    if source.setting("lfs.storage"):
        # git-lfs also reads the store that lies beside an alternate.
        overrides["lfs.storage"] = "lfs"
        found["shared/lfs"] = _link(lfs.storage(source))
        found["shared/objects/info/alternates"] = File(b"")
        borrowed.append(f"{git_dir}/shared/objects")
    for number, directory in enumerate(borrowed):
        if "\n" in directory:  # which the list of alternates cannot hold
            found[f"borrowed-{number}"], borrowed[number] = (
                _link(directory),
                f"../borrowed-{number}",
            )
    found["objects/info/alternates"] = File(os.fsencode("\n".join([*borrowed, ""])))
    found["config"] = File(_config(source, git_dir, overrides))
    return found | _refs(source) | dict(_hooks(hooks, "hooks"))


def object_directories(common_dir: str) -> list[str]:
    """Return a repository's objects and alternates. libgit2 follows a relative one only once."""
    found = [os.path.realpath(f"{common_dir}/objects")]
    for directory in found:  # the list grows by the alternates of each
        dependencies.track(listing := f"{directory}/info/alternates")
        for line in os.fsdecode(settings.read_rules(listing)).split("\n"):
            if (path := os.path.realpath(os.path.join(directory, line))) not in found:
                found += [path] * os.path.isdir(path)
    return found


def _link(target: str) -> File:
    return File(os.fsencode(target), stat.S_IFLNK)


def _refs(source: Repository) -> dict[str, File]:
    found, packed = {}, {}
    for ref in source.raw.references.iterator():
        if not _PRIVATE_REF.match(name := ref.raw_name):
            if isinstance(target := ref.raw_target, bytes):
                found[os.fsdecode(name)] = File(b"ref: %s\n" % target)
            else:
                packed[name] = b"%s %s\n" % (str(target).encode(), name)
    lines = [b"# pack-refs with: sorted \n", *map(packed.__getitem__, sorted(packed))]
    return found | {"packed-refs": File(b"".join(lines))}


def _hooks(directory: str, prefix: str) -> Iterator[tuple[str, File]]:
    """Yield copies of the hooks and of the files beside them, since a link could be written to."""
    with contextlib.suppress(OSError):
        for entry in list(os.scandir(directory)):
            if entry.name.startswith(".") or entry.name.endswith(".sample"):
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from _hooks(entry.path, f"{prefix}/{entry.name}")
                continue
            with contextlib.suppress(OSError):
                mode = stat.S_IMODE(entry.stat().st_mode) | 0o600
                yield f"{prefix}/{entry.name}", File(files.read(entry.path, 100 << 20), mode)


def _config(source: Repository, git_dir: str, overrides: dict[str, str]) -> bytes:
    if source.enabled("core.ignoreCase", False) and not os.path.exists(f"{git_dir}/head"):
        overrides = overrides | {"core.ignoreCase": "false"}  # this disk is not the user's
    dropped = _LAYOUT | set(map(str.lower, overrides))
    kept = [(name, value) for name, value in _settings(source) if name not in dropped]
    return os.fsencode("".join(setting_text(*each) for each in [*kept, *overrides.items()]))


def _settings(source: Repository) -> Iterator[tuple[str, str | None]]:
    """Yield the local settings, and those of the user that depend on where the git directory is.

    An include on any other condition is left for git to decide. As in any new worktree, the
    settings of the user's own worktree do not apply.
    """
    includes: list[str] = []  # the entries that led to the current file
    shadowed = set()
    entries = workarounds.config_entries(source.raw.config)
    for name, value, level, depth, file in sorted(entries, key=lambda entry: entry.level):
        del includes[depth:]
        by_place = any(each.startswith("includeif.gitdir") for each in includes)
        wanted = level == ConfigLevel.LOCAL or by_place or name in shadowed
        if level > ConfigLevel.LOCAL or not all(map(_is_resolved, includes)):
            wanted = False
        includes.append(name)
        if wanted and not _is_resolved(name):
            if name.startswith("includeif."):
                value = os.path.join(os.path.dirname(file), os.path.expanduser(value or ""))
            else:
                shadowed.add(name)  # a later file that sets it too must still win
            yield name, value


def _is_resolved(name: str) -> bool:
    """Return whether an entry is an include that `_settings` replaces with what it includes."""
    return name == "include.path" or name.startswith("includeif.gitdir")

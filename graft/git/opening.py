"""Open a repository with libgit2, or say why graft cannot work in it."""

import contextlib
import os
import shlex
from typing import NamedTuple

import pygit2
from pygit2.enums import ConfigLevel, RepositoryOpenFlag

from graft.errors import RepositoryError
from graft.fastpath import dependencies
from graft.git import configuration, workarounds
from graft.git.workarounds import FAILURES, message_of
from graft.system import files


class _Refusal(NamedTuple):
    cause: str
    remedy: str = ""


_NOT_SHA1 = _Refusal(
    "its objects are named by SHA-256, which graft cannot read",
    "Use a SHA-1 repository; `git fast-export` and `git fast-import` convert one.",
)


def open_repository(git_dir: str, bare: bool) -> pygit2.Repository:
    flags = RepositoryOpenFlag.NO_SEARCH | (RepositoryOpenFlag.BARE if bare else 0)
    try:
        raw = workarounds.open_for_any_owner(git_dir, flags)
        configuration.apply_variables(raw)
        # The index layout and graft's own formats hold SHA-1 ids, whatever libgit2 can open.
        other_ids = extension(raw.config, "objectformat") not in (None, "sha1")
        refusal = _NOT_SHA1 if other_ids else _foreign_owner(raw, git_dir)
        if not refusal:  # only now, or the repository's own includes could declare it safe
            configuration.apply_newer_syntax(raw)
    except FAILURES as error:
        refusal = _unreadable_extension(git_dir) or _Refusal(message_of(error))
    if refusal:
        cause = f"cannot open the repository at {git_dir}: {refusal.cause}"
        raise RepositoryError(cause, refusal.remedy)
    return raw


def common_dir_of(git_dir: str) -> str:
    """Return the git directory that linked worktrees share. pygit2 has no attribute for it."""
    try:
        pointer = os.fsdecode(files.read(f"{git_dir}/commondir", 1 << 20)).rstrip("\r\n")
    except FileNotFoundError:
        return git_dir
    return os.path.realpath(os.path.join(git_dir, pointer))


def extension(config: pygit2.Config, name: str) -> str | None:
    return workarounds.config_value(config, f"extensions.{name}")


def _unreadable_extension(git_dir: str) -> _Refusal | None:
    """Find an extension in the repository's config that libgit2 does not support."""
    with contextlib.suppress(*FAILURES):
        found = pygit2.discover_repository(git_dir) or git_dir  # it may be a `.git` file
        config = pygit2.Config(f"{common_dir_of(found)}/config")
        if extension(config, "objectformat") not in (None, "sha1"):
            return _NOT_SHA1
        if config.get_int("core.repositoryformatversion") == 1:  # before that, none is binding
            known = workarounds.known_extensions()
            for entry in workarounds.config_entries(config):
                section, _, name = entry.name.partition(".")
                if section == "extensions" and name not in known:
                    return _refusal_of(name, entry.value)
    return None


def _refusal_of(name: str, value: str | None) -> _Refusal:
    cause = f"it uses extensions.{name}, which libgit2 does not support"
    unset = f"git config --unset extensions.{name}"
    match name, value:
        case "refstorage", "files":
            return _Refusal(cause, f"Its value is git's default, so run `{unset}`.")
        case "refstorage", _:
            return _Refusal(
                f"its refs are in the {value} format, which libgit2 cannot read",
                "Convert them with `git refs migrate --ref-format=files`.",
            )
        case "partialclone", _:
            mark = f"git config remote.{value}.promisor true"
            return _Refusal(cause, f"Mark it as git does today: `{mark} && {unset}`.")
    return _Refusal(
        cause,
        f"Upgrade pygit2 (this is libgit2 {pygit2.LIBGIT2_VERSION}), or work in a fresh "
        "`git clone`, which leaves it out.",
    )


def _foreign_owner(raw: pygit2.Repository, opened_as: str) -> _Refusal | None:
    """Refuse another user's repository as git does, unless `safe.directory` lists it."""
    top = os.path.realpath(raw.workdir or raw.path)
    users = {str(os.geteuid())}
    if users == {"0"}:
        users.add(dependencies.getenv("SUDO_UID") or "0")
    paths = filter(os.path.exists, (top, raw.path, opened_as))
    if all(str(os.stat(path).st_uid) in users for path in paths):
        return None
    configuration.track(configuration.outer_files(raw))
    entries = workarounds.config_entries(raw.config)
    safe = False
    by_owner = (ConfigLevel.LOCAL, ConfigLevel.WORKTREE)
    for entry in sorted(entries, key=lambda each: each.level):
        if entry.name == "safe.directory" and entry.level not in by_owner:
            value = os.path.expanduser((entry.value or "").removeprefix(configuration.OPTIONAL))
            safe = bool(value) and (safe or value in ("*", top))  # an empty one clears the list
    if safe:
        return None
    return _Refusal(
        "it is owned by another user",
        f"If you trust it, run `git config --global --add safe.directory {shlex.quote(top)}`. "
        "Only exact paths and * count there.",
    )

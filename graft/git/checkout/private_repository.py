"""The private repository that a temporary worktree belongs to.

It borrows the user's objects and has copies of all else. So a command reads what it would read in
a worktree of the user's repository, and nothing that it writes gets there.
"""

import contextlib
import os
import re
import stat
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

import pygit2
from pygit2.enums import ConfigLevel

from graft.fastpath.dependencies import signature_of
from graft.git import lfs, workarounds
from graft.git.checkout.cleaning import Unusable
from graft.git.checkout.scratch import PREFIX
from graft.git.configuration import OPTIONAL, setting_text
from graft.git.repository import OWNER_FILE, Repository
from graft.git.workarounds import FAILURES
from graft.system import files

_NOBODY = pygit2.Signature("graft", "graft", 0, 0)
_DIRECTORIES = ("hooks", "info", "objects/info", "objects/pack", "refs/heads", "refs/tags")
_COPIED = ("shallow", "info/attributes", "info/exclude", "info/grafts")
# Refs of one worktree, and the stash, which `git stash; git stash pop` would apply to a clean tree.
_PRIVATE_REF = re.compile(rb"refs/(stash$|bisect/|worktree/|rewritten/)")
# Settings that describe the user's git directory itself.
_LAYOUT = {"core.bare", "core.worktree", "extensions.refstorage"}


class _Copy(NamedTuple):
    content: bytes
    mode: int = 0o644  # `stat.S_IFLNK` for a link to `content`


# A repository with nothing in it. Its HEAD stays unborn, so that commands may use any branch.
_BLANK = {"HEAD": _Copy(f"ref: refs/heads/{PREFIX}\n".encode())}


class PrivateRepository:
    def __init__(self, source: Repository, commit: str, root: str, scratch: str) -> None:
        """Create it inside `scratch`, with one worktree at `root`: empty, detached at `commit`."""
        self._git_dir = tempfile.mkdtemp(prefix="git-", dir=scratch)
        self._name = os.path.basename(self._git_dir)  # of the worktree
        self._files = _BLANK
        os.mkdir(f"{self._git_dir}/worktrees")
        self._write()
        self._raw = raw = Repository(self._git_dir, bare=True).raw
        # libgit2 adds a worktree only by checking a branch out. `_write` drops this empty one.
        raw.create_commit("HEAD", _NOBODY, _NOBODY, "", raw.TreeBuilder().write(), [])
        raw.add_worktree(self._name, root)
        files.remove(f"{self._git_dir}/worktrees/{self._name}/logs")
        self._files = _snapshot(source, self._git_dir)
        self._write()
        self.worktree = Repository(f"{root}/.git")
        self.worktree.raw.set_head(source.commit(commit).id)

    def is_lost(self) -> bool:
        """Return whether a file is gone that git cannot do without, and so would not delete."""
        needed = ("HEAD", "config", "objects/info/alternates")
        return not all(os.path.exists(f"{self._git_dir}/{path}") for path in needed)

    def restore(self) -> None:
        """Undo whatever a command wrote to the repository. The worktree is not touched."""
        if any(signature_of(path) != then for path, then in self._signatures.items()):
            entries = f"{self._git_dir}/worktrees"
            if os.path.realpath(entries) != entries:
                raise Unusable
            self._write()

    def close(self) -> None:
        """Prune the worktree. Its files and the repository go with the scratch directory."""
        with contextlib.suppress(*FAILURES):
            self._raw.lookup_worktree(self._name).prune(3)  # 3: although valid or locked
        # NFS and FUSE cannot remove the directory while libgit2 has packed-refs mapped.
        self._raw.free()
        self.worktree.raw.free()

    def _write(self) -> None:
        """Replace all but the worktree's entry with the snapshot."""
        top = self._git_dir
        for directory, kept in ((top, "worktrees"), (f"{top}/worktrees", self._name)):
            for name in set(os.listdir(directory)) - {kept}:
                files.remove(f"{directory}/{name}")
        directories = {"", "worktrees"}
        for each in {*_DIRECTORIES, *map(os.path.dirname, self._files)}:
            os.makedirs(f"{top}/{each}", exist_ok=True)
            directories.update(files.upwards(each))
        for path, (content, mode) in self._files.items():
            if stat.S_ISLNK(mode):
                os.symlink(os.fsdecode(content), f"{top}/{path}")
            else:
                with open(os.open(f"{top}/{path}", os.O_WRONLY | os.O_CREAT, mode), "wb") as file:
                    file.write(content)
        paths = [f"{top}/{path}" for path in (*directories, *self._files)]
        self._signatures = {path: signature_of(path) for path in paths}


def _snapshot(source: Repository, git_dir: str) -> dict[str, _Copy]:
    """Return the files of a repository at `git_dir` that reads as `source` does, by path."""
    found = _BLANK | {OWNER_FILE: _Copy(os.fsencode(source.owner_dir))}
    for path in _COPIED:
        with contextlib.suppress(OSError):
            found[path] = _Copy(files.read(f"{source.common_dir}/{path}", 1 << 30))
    hooks, overrides = f"{source.common_dir}/hooks", {"core.bare": "false"}
    setting = source.setting("core.hooksPath") or ""
    named = os.path.expanduser(setting.removeprefix(OPTIONAL))
    if os.path.normpath(named).startswith(("/", "../")) and named != os.devnull:
        chosen = os.path.join(source.root or source.git_dir, named)
        if os.path.exists(chosen) or not setting.startswith(OPTIONAL):
            hooks = chosen
        overrides["core.hooksPath"] = f"{git_dir}/hooks"
    borrowed = source.object_directories() + source.borrowed
    if source.setting("lfs.storage"):
        # git-lfs also reads the store that lies beside an alternate.
        overrides["lfs.storage"] = "lfs"
        found["shared/lfs"] = _link(lfs.storage(source))
        found["shared/objects/info/alternates"] = _Copy(b"")
        borrowed.append(f"{git_dir}/shared/objects")
    for number, directory in enumerate(borrowed):
        if "\n" in directory:  # which the list of alternates cannot hold
            found[f"borrowed-{number}"], borrowed[number] = (
                _link(directory),
                f"../borrowed-{number}",
            )
    found["objects/info/alternates"] = _Copy(os.fsencode("\n".join([*borrowed, ""])))
    found["config"] = _Copy(_config(source, git_dir, overrides))
    return found | _refs(source) | dict(_hooks(hooks, "hooks"))


def _link(target: str) -> _Copy:
    return _Copy(os.fsencode(target), stat.S_IFLNK)


def _refs(source: Repository) -> dict[str, _Copy]:
    found, packed = {}, {}
    for ref in source.raw.references.iterator():
        if not _PRIVATE_REF.match(name := ref.raw_name):
            if isinstance(target := ref.raw_target, bytes):
                found[os.fsdecode(name)] = _Copy(b"ref: %s\n" % target)
            else:
                packed[name] = b"%s %s\n" % (str(target).encode(), name)
    lines = [b"# pack-refs with: sorted \n", *map(packed.__getitem__, sorted(packed))]
    return found | {"packed-refs": _Copy(b"".join(lines))}


def _hooks(directory: str, prefix: str) -> Iterator[tuple[str, _Copy]]:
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
                yield f"{prefix}/{entry.name}", _Copy(files.read(entry.path, 100 << 20), mode)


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

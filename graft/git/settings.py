"""The files outside the tree that decide what git ignores and how it converts content."""

import os
import re

import pygit2
from pygit2.enums import ConfigLevel

from graft.fastpath.witness import NOBODY, Witness
from graft.git.repository import Repository
from graft.system import files


def read(path: str) -> bytes:
    """A file of rules. One that cannot be read has none."""
    try:
        return files.read(path, 100 << 20)
    except OSError:
        return b""


def _user_file(repository: Repository, setting: str, default: str) -> str:
    if configured := repository.setting(setting):
        return os.path.join(repository.root or "", os.path.expanduser(configured))
    return _in_user_config(default)


def _in_user_config(name: str) -> str:
    base = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return f"{base}/git/{name}"


def ignore_files(repository: Repository) -> list[str]:
    """The weakest first."""
    user = _user_file(repository, "core.excludesFile", "ignore")
    return [user, f"{repository.common_dir}/info/exclude"]


def attribute_files(repository: Repository) -> list[str]:
    user = _user_file(repository, "core.attributesFile", "attributes")
    return ["/etc/gitattributes", user, f"{repository.common_dir}/info/attributes"]


def crlf(repository: Repository, witness: Witness) -> str | None:
    """The setting that gives text files CRLF line ends in a checkout, if one does."""
    witness_all(repository, witness)
    if repository.enabled("core.autocrlf", False):
        return "core.autocrlf"
    eol, autocrlf = (str(repository.setting(f"core.{key}")).lower() for key in ("eol", "autocrlf"))
    if eol == "crlf" and autocrlf != "input":
        return "core.eol"
    # It may hide a setting here that temporary worktrees obey.
    own = read(f"{repository.git_dir}/config.worktree")
    return "config.worktree" if re.search(rb"(?im)^\s*(autocrlf|eol)\s*=", own) else None


def witness_all(repository: Repository, witness: Witness) -> None:
    if witness is NOBODY:
        return
    witness.variable("HOME")
    witness.variable("XDG_CONFIG_HOME")
    configs = [f"{repository.common_dir}/config"]
    if repository.enabled("extensions.worktreeConfig", False):
        configs.append(f"{repository.git_dir}/config.worktree")
    for level, name in (
        (ConfigLevel.SYSTEM, "gitconfig"),
        (ConfigLevel.XDG, "config"),
        (ConfigLevel.GLOBAL, ".gitconfig"),
    ):
        directories = pygit2.settings.search_path[level].split(os.pathsep)
        configs += (f"{directory}/{name}" for directory in directories if directory)
    # libgit2 drops a directory from its search path while that does not exist.
    configs.append(_in_user_config("config"))
    for path in configs:  # grows by what each includes
        witness.file(path)
        if os.path.isfile(path) and len(configs) < 100:
            with repository.reading(f"read {path}"):
                configs += (each for each in _includes(path) if each not in configs)
    witness.file(*ignore_files(repository), *attribute_files(repository))


def _includes(path: str) -> list[str]:
    return [
        os.path.join(os.path.dirname(path), os.path.expanduser(entry.value or ""))
        for entry in pygit2.Config(path)
        if entry.name.startswith("include") and entry.name.endswith(".path")
    ]

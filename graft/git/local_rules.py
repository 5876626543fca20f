"""Add ignore and merge rules that hold in all worktrees of one clone, and are never committed."""

import os

from graft.git import settings
from graft.git.repository import Repository
from graft.system import files

_DRIVER = settings.MERGE_DRIVER
# In a rebase, HEAD is detached and the branch's own side is the other one.
_KEEP_OWN = "git symbolic-ref -q HEAD >/dev/null || cp %B %A"


def excludes(repository: Repository, path: str) -> bool:
    return _has_line(f"{repository.common_dir}/info/exclude", f"/{path}")


def exclude(repository: Repository, path: str) -> None:
    """Have git ignore a path while it is untracked. Raises OSError."""
    _add_line(f"{repository.common_dir}/info/exclude", f"/{path}")


def keeps_own_side(repository: Repository, path: str) -> bool:
    has_rule = _has_line(f"{repository.common_dir}/info/attributes", f"/{path} merge={_DRIVER}")
    return has_rule and bool(repository.setting(f"merge.{_DRIVER}.driver"))


def keep_own_side(repository: Repository, path: str) -> None:
    """Have git keep a branch's side if both changed a path. Raises OSError, RepositoryError."""
    with repository.attempting("define a merge driver"):
        repository.raw.config[f"merge.{_DRIVER}.driver"] = _KEEP_OWN
    _add_line(f"{repository.common_dir}/info/attributes", f"/{path} merge={_DRIVER}")


def _has_line(file: str, line: str) -> bool:
    return os.fsencode(line) in settings.read_rules(file).splitlines()


def _add_line(file: str, line: str) -> None:
    if not _has_line(file, line):
        os.makedirs(os.path.dirname(file), exist_ok=True)
        old = files.read(file, 100 << 20) if os.path.exists(file) else b""
        gap = b"\n" if old and not old.endswith(b"\n") else b""
        files.rewrite(file, old + gap + os.fsencode(f"{line}\n"))

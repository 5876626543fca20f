"""Read what git's own commands see besides commits: refs, and where history is cut or joined."""

import contextlib
import os

from graft.fastpath import dependencies
from graft.git.repository import Repository
from graft.git.workarounds import FAILURES


def target_of(repository: Repository, name: str) -> str | None:
    """Return the id that a name such as `main` or `v1.0` stands for, if it is a ref's."""
    repository.track_ref(name)
    try:
        return str(repository.raw.lookup_reference_dwim(name).resolve().target)
    except FAILURES:
        return None


def targets_below(repository: Repository, prefix: str) -> dict[str, str]:
    """Return the refs below a prefix such as `refs/tags`, each with the id or ref that it names."""
    top = f"{repository.common_dir}/{prefix}"
    dependencies.track(f"{repository.common_dir}/packed-refs", top)
    for directory, below, _ in os.walk(top):  # git moves a ref by renaming a file
        dependencies.track(*(f"{directory}/{name}" for name in below))
    found = {}
    with repository.attempting("list the refs"):
        for ref in repository.raw.references.iterator():
            if (name := os.fsdecode(ref.raw_name)).startswith(f"{prefix}/"):
                found[name] = str(ref.raw_target)
    return dict(sorted(found.items()))


def current_branch(repository: Repository) -> bytes:
    """Return the branch that is checked out, as HEAD spells it, or nothing if HEAD is detached."""
    head = dependencies.read(f"{repository.git_dir}/HEAD", 1 << 20)
    return head if head.startswith(b"ref:") else b""


def ends_of_history(repository: Repository) -> list[bytes]:
    """Return the lines that give commits other parents than their own, as in a shallow clone."""
    lines = []
    for name in ("shallow", "info/grafts"):
        with contextlib.suppress(OSError):
            lines += dependencies.read(f"{repository.common_dir}/{name}", 1 << 30).splitlines()
    replaced = repository.replacements().commits
    return sorted([*lines, *(f"{id} {commit.id}".encode() for id, commit in replaced.items())])

"""Find out what moved in the working tree while a command ran there, even if it moved back."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from graft.git.changes import Change, Kind
from graft.query.dirty_tree import RelevantChanges
from graft.system.text import brief_list


class Movement(NamedTuple):
    problem: str | None  # why the result cannot be stored at all
    written: list[Change]  # the untracked files that appeared or were written, as they are now


def compare(before: RelevantChanges, after: RelevantChanges, root: str) -> Movement:
    """Compare the scans before and after a run, as far as they concern the query."""
    touched = set()
    if before.signatures != after.signatures:  # equal is usual, and much quicker to find out
        touched = {path for path, _ in before.signatures.items() ^ after.signatures.items()}
    written = [c for c in after.relevant if c.kind is Kind.UNTRACKED and c.path in touched]
    if before.scan.commit != after.scan.commit:
        return Movement("HEAD changed", written)
    # The command may create untracked files, and rewrite those that it left or is known to write.
    allowed = {c.path for c in written if c.path not in before.signatures}
    allowed |= {c.path for c in before.relevant if before.may_be_rewritten(c)}
    moved = {change.path for change in set(before.relevant) ^ set(after.relevant)}
    moved |= {path for path in touched if before.concerns(path) or after.concerns(path)}
    moved -= before.config_files | after.config_files
    if moved and written:
        moved -= allowed
    if moved:
        return Movement(f"{brief_list(sorted(moved))} changed", written)
    if directories := sorted(_disturbed_directories(before, after, touched, root)):
        return Movement(f"something came and went in {brief_list(directories)}", written)
    return Movement(None, written)


def _disturbed_directories(
    before: RelevantChanges, after: RelevantChanges, touched: set[str], root: str
) -> Iterator[str]:
    """Yield the directories that changed although nothing that is still in them shows why."""
    old, new = before.scan.directories, after.scan.directories
    changed = {path for path, known in new.items() if old.get(path) != known}
    if not (changed := set(filter(after.concerns_directory, changed))):
        return
    ignored = set(after.scan.ignored)
    causes = touched | (old.keys() ^ new.keys()) | (ignored ^ set(before.scan.ignored))
    causes |= {
        path
        for path in ignored
        if _parent(path) in changed and _changed_at(f"{root}/{path}") >= before.scan.started_at
    }
    explained = set(map(_parent, causes))
    for path in changed:
        # Renaming a directory changes its ctime alone, while a new or deleted entry changes both.
        renamed = path in old and old[path][1:] == new[path][1:]
        if renamed or path not in explained:
            yield f"{path}/"


def _parent(path: str) -> str:
    return os.path.dirname(path.rstrip("/")) or "."


def _changed_at(path: str) -> float:
    try:
        return os.lstat(path.rstrip("/")).st_ctime_ns
    except OSError:
        return float("inf")

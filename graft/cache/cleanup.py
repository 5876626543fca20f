"""Shrink the cache of all repositories, for `graft state prune`."""

import contextlib
import glob
import os
import time
from typing import NamedTuple

from graft import fastpath
from graft.cache import store
from graft.config.model import NO_COMMAND
from graft.system import files, times


class Pruned(NamedTuple):
    results: int
    bytes: int
    vanished: list[str]  # the repositories that no longer exist
    remaining_bytes: int


class _Entry(NamedTuple):
    made: float
    path: str
    size: int  # on disk, where a small file takes a whole block
    result_id: object
    stale: bool
    precious: bool  # a record of a query with no command, which nothing can compute again


def prune(older_than: float | None, max_size: int | None, dry_run: bool) -> Pruned:
    """Drop what has expired or lost its repository, then what is too old, then the oldest."""
    root = fastpath.cache_root()
    entries: list[_Entry] = []
    vanished: dict[str, str] = {}
    pattern = f"{glob.escape(root)}/{'[0-9a-f]' * 16}/*/state"
    for directory in glob.glob(pattern, include_hidden=True):
        repository = store.read_hint(f"{directory}/{store.INDEX}").get("repository")
        if isinstance(repository, str) and _is_gone(repository):
            vanished[directory] = repository.removesuffix("/.git")
        entries += _entries(directory, directory in vanished, older_than)
    remaining = sum(entry.size for entry in entries if not entry.stale)
    to_drop = []
    for entry in sorted(entries):
        if entry.stale or (max_size is not None and remaining > max_size and not entry.precious):
            to_drop.append(entry)
            remaining -= 0 if entry.stale else entry.size
    if not dry_run:
        for entry in to_drop:
            store.remove(entry.path)
        for directory in vanished:
            files.remove(directory)
            files.remove_if_empty(parent := os.path.dirname(directory))
            files.remove_if_empty(os.path.dirname(parent))
        files.delete_oldest(f"{root}/receipts", 0, 0)  # they hold copies of results
        files.remove_if_empty(f"{root}/receipts")
        files.remove(f"{root}/digests")
        files.clear_abandoned(files.staging_in(root))
    count, size = len({entry.result_id for entry in to_drop}), sum(entry.size for entry in to_drop)
    return Pruned(count, size, sorted(set(vanished.values())), remaining)


def _is_gone(git_dir: str) -> bool:
    try:
        os.stat(f"{git_dir}/HEAD")
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _entries(directory: str, orphaned: bool, older_than: float | None) -> list[_Entry]:
    now, found = time.time(), []
    for query in files.names_in(directory):
        database = f"{directory}/{query}/{store.DATABASE}"  # as old as its newest value
        for path, metadata in [*store.entries_under(f"{directory}/{query}"), (database, None)]:
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                status = os.lstat(path)
                made = status.st_mtime
                if (ran := metadata and times.moment(metadata.timestamp)) and ran < made - 1:
                    made = ran  # a copy is as old as its original
                precious = bool(metadata and metadata.command == NO_COMMAND)
                stale = (
                    orphaned
                    or (metadata is not None and metadata.expired)
                    or (older_than is not None and now - made > older_than and not precious)
                )
                result_id = directory, query, store.result_id(path, metadata)
                found.append(_Entry(made, path, status.st_blocks * 512, result_id, stale, precious))
    return found

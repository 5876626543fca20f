"""Share the values of per-file queries: add them to the packs of a ref, and import them again."""

import contextlib
from collections.abc import Callable, Iterable

from graft.cache.file_store import ValueRow
from graft.config import Query
from graft.git.remote import shared_refs
from graft.git.remote.shared_refs import MAX_BLOB, Listing
from graft.query import file_queries
from graft.query.project import Project
from graft.sharing import packs

_MAX_SMALL_PACKS = 16

Packs = dict[str, list[ValueRow]]  # by path


def add_to(project: Project, query: Query, files: Listing, theirs: Listing) -> int:
    """Put the query's values into `files`, and return how many the packs in `theirs` lack."""
    folder = packs.folder_of(project, query.name)
    with contextlib.closing(file_queries.store_of(project, query)) as stored:
        space, spaces = stored.shared_name, {stored.value_space, stored.pulled_space}
        own = list(_latest(list(stored.database.rows(each)) for each in spaces).values())
    shared = _read(project, query, space, files, lambda path, _: files.pop(path))
    latest = _latest(shared.values())
    known = _latest(rows for path, rows in shared.items() if path in theirs)
    loose = []
    for row in own:
        if len(packs.encode(row)) > MAX_BLOB:
            limit = f"{MAX_BLOB >> 20} MiB"
            project.reporter.warn(f"not sharing values of '{query.name}' larger than {limit}")
        elif (old := latest.get(row.key)) is None or (old < row and old.value != row.value):
            loose.append(row)
            latest[row.key] = row
    live = {path: [row for row in rows if latest[row.key] is row] for path, rows in shared.items()}
    for path in _to_merge(live):
        del files[path]
        loose += live[path]
    for content in packs.divide(map(packs.encode, sorted(loose))):
        blob = shared_refs.add_blob(project.repository, content)
        files[packs.path_of(folder, space, blob)] = blob
    return sum(known.get(key) != row for key, row in latest.items())


def import_from(
    project: Project, query: Query, files: Listing, skip: Callable[[str, ValueError], object]
) -> dict[str, int]:
    """Store the shared values that the database lacks. `skip` is told of each malformed pack.

    Returns how many values were pulled and present, and how many packs are of another definition.
    """
    folder = f"v1/{packs.folder_of(project, query.name)}/"
    with contextlib.closing(file_queries.store_of(project, query)) as stored:
        space = stored.shared_name
        latest = _latest(_read(project, query, space, files, skip).values())
        present = stored.values(latest)
        new = [row for key, row in latest.items() if key not in present]
        pulled = len(new) if stored.database.put_rows(stored.pulled_space, new) else 0
    unusable = sum(path.startswith(folder) and not path.endswith(space) for path in files)
    return {"pulled": pulled, "present": len(latest) - pulled, "unusable": unusable}


def _read(
    project: Project,
    query: Query,
    space: str,
    files: Listing,
    skip: Callable[[str, ValueError], object],
) -> Packs:
    """Return the packs of one definition, those with the most values first."""
    folder, found = f"v1/{packs.folder_of(project, query.name)}/", {}
    for path in sorted(path for path in files if path.startswith(folder) and path.endswith(space)):
        try:
            found[path] = packs.read(project, query, path, files[path])
        except ValueError as error:
            skip(path, error)
    return dict(sorted(found.items(), key=lambda item: -len(item[1])))


def _latest(lists: Iterable[list[ValueRow]]) -> dict[str, ValueRow]:
    """Return each key's most recent value. Of equal rows, the first counts."""
    latest: dict[str, ValueRow] = {}
    for rows in lists:
        for row in rows:
            if row > latest.setdefault(row.key, row):
                latest[row.key] = row
    return latest


def _to_merge(live: Packs) -> list[str]:
    """Return the packs to replace: those with no current value, and small ones if there are many.

    Git keeps a replaced pack in the history, so only packs of like sizes are merged. A value is
    then written again only a few times, however many pushes follow.
    """
    sizes = {path: sum(map(len, map(packs.encode, rows))) for path, rows in live.items()}
    small = sorted((size, path) for path, size in sizes.items() if 0 < size < packs.MAX_PACK // 2)
    merged: list[str] = []
    total = 0
    if len(small) >= _MAX_SMALL_PACKS:
        for size, path in small:
            if len(merged) < max(len(small) - _MAX_SMALL_PACKS // 2, 2) or size <= total // 2:
                merged.append(path)
                total += size
    return merged + [path for path, size in sizes.items() if not size]

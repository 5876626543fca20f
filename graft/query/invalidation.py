"""Drop results from the cache, for `invalidate` and `--refresh`."""

import contextlib
import os
from collections.abc import Collection

from graft.cache import store
from graft.cache.entry import Metadata
from graft.cache.keys import Key
from graft.config import Query
from graft.errors import GraftError, RepositoryError
from graft.query.project import Project
from graft.system import files

_Entries = dict[str, Metadata | None]  # by path


def invalidate(project: Project, name: str | None, revision: str | None = None) -> int:
    """Drop the results of one query or all, at one commit or all. Returns how many there were."""
    stored = project.cache.queries()
    if name is not None and name not in stored:
        project.config.query(name)  # raises if the name is unknown
    commit = None if revision is None else project.repository.resolve(revision)
    return sum(_drop(project, query, commit) for query in (stored if name is None else [name]))


def _drop(project: Project, name: str, commit: str | None) -> int:
    """Return how many results went. The values of files count as one, however many they are."""
    entries, query = dict(project.cache.entries(name)), project.config.queries.get(name)
    directory = f"{project.cache.directory}/{name}"
    if commit and query and query.per_file:
        values = _drop_values(project, query, commit)  # and all entries, as any may hold some
    else:
        if values := os.path.lexists(database := f"{directory}/{store.DATABASE}"):
            project.cache.drop(database)  # all of it: nothing says which files are a commit's
        entries = _of_commit(project, query, commit, entries) if commit else entries
    for path in entries:
        project.cache.drop(path)
    if commit is None:
        # The hints about leftovers stay, since those files are still in the checkout.
        for each in set(files.names_in(directory)) - {store.WRITTEN}:
            project.cache.drop(f"{directory}/{each}")
        files.remove_if_empty(directory)
    return len({store.result_id(path, each) for path, each in entries.items()}) + values


def _of_commit(project: Project, query: Query | None, commit: str, entries: _Entries) -> _Entries:
    own = {
        path: each
        for path, each in entries.items()
        if path.endswith(f"/{commit}.json") or (each and each.commit_hash == commit)
    }
    # Copies under other commits with the same inputs would bring the result back.
    inputs = {each.inputs for each in own.values() if each}
    if query:
        inputs.add(project.definitions.hash_inputs(query, commit))
    inputs.discard(None)
    return own | {path: each for path, each in entries.items() if each and each.inputs in inputs}


def _drop_values(project: Project, query: Query, commit: str) -> bool:
    """Drop the values of a commit's files and all sums, and return whether there were any."""
    from graft.cache.file_store import FileStore
    from graft.query.file_queries import measurer_of

    measurer = measurer_of(project, query)
    keys = {measurer.key(*file) for file in measurer.files(commit).items()}
    with contextlib.closing(FileStore(project.cache, query.name, project.reporter)) as database:
        return database.delete(keys)


def drop_for_refresh(project: Project, key: Key, names: list[str]) -> None:
    """Drop the entries with these names, and their copies under other commits."""
    paths = [project.cache.path(key.query.name, name) for name in names]
    if key.inputs and key.commit in names:
        entries = project.cache.entries(key.query.name)
        paths += (path for path, it in entries if it and it.inputs == key.inputs and not it.tree)
    try:
        for path in paths:
            project.cache.drop(path)
    except GraftError as error:
        project.reporter.warn(error.cause)


def drop_for_sweep(project: Project, query: Query, commits: Collection[str]) -> None:
    """Drop a query's results at these commits, and their copies under others. Records stay."""
    if query.recorded:
        project.reporter.note(f"'{query.name}' has no command, so its records stay")
        return
    entries, wanted, inputs = dict(project.cache.entries(query.name)), set(commits), set()
    for commit in commits if entries and not query.per_file else ():
        with contextlib.suppress(RepositoryError):  # the sweep makes this commit a gap
            inputs.add(project.definitions.hash_inputs(query, commit))
    inputs.discard(None)
    for path, it in entries.items():
        # Any result of a per-file query may hold a value that is about to be replaced.
        if query.per_file or (
            it and not it.tree and (it.commit_hash in wanted or it.inputs in inputs)
        ):
            project.cache.drop(path)

"""Drop results from the cache, for `invalidate` and `--refresh`."""

import contextlib
from collections.abc import Collection

from graft.cache import store
from graft.cache.keys import Key
from graft.config import Query
from graft.errors import GraftError, RepositoryError
from graft.query.project import Project
from graft.system import files


def invalidate(project: Project, name: str | None, revision: str | None = None) -> int:
    """Drop the results of one query or all, at one commit or all. Returns how many there were."""
    stored = project.cache.queries()
    if name is not None and name not in stored:
        project.config.query(name)  # raises if the name is unknown
    commit = None if revision is None else project.repository.resolve(revision)
    return sum(_drop(project, query, commit) for query in (stored if name is None else [name]))


def _drop(project: Project, name: str, commit: str | None) -> int:
    entries = dict(project.cache.entries(name))
    if commit is not None:
        own = {
            path: each
            for path, each in entries.items()
            if path.endswith(f"/{commit}.json") or (each and each.commit_hash == commit)
        }
        # Copies under other commits with the same inputs would bring the result back.
        inputs = {each.inputs for each in own.values() if each}
        if query := project.config.queries.get(name):
            inputs.add(project.definitions.hash_inputs(query, commit))
        inputs.discard(None)
        entries = own | {
            path: each for path, each in entries.items() if each and each.inputs in inputs
        }
    for path in entries:
        project.cache.drop(path)
    if commit is None:
        # The hints about leftovers stay, since those files are still in the checkout.
        directory = f"{project.cache.directory}/{name}"
        for each in set(files.names_in(directory)) - {store.WRITTEN}:
            project.cache.drop(f"{directory}/{each}")
        files.remove_if_empty(directory)
    return len({store.result_id(path, each) for path, each in entries.items()})


def drop_for_refresh(project: Project, key: Key, names: list[str]) -> None:
    """Drop the entries with these names, and their copies under other commits."""
    paths = [project.cache.path(key.query.name, name) for name in names]
    if key.query.per_file:  # any other result may hold a value that is about to be replaced
        paths += (path for path, _ in project.cache.entries(key.query.name))
    elif key.inputs and key.commit in names:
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

"""Forget results."""

from graft.cache import store
from graft.cache.keys import Key
from graft.errors import GraftError
from graft.query.project import Site


def invalidate(site: Site, name: str | None, revision: str | None = None) -> int:
    """Drop the results of one query or all, at one commit or all. Returns how many there were."""
    stored = site.cache.queries()
    if name is not None and name not in stored:
        site.config.query(name)
    commit = None if revision is None else site.repository.resolve(revision)
    return sum(_drop(site, query, commit) for query in (stored if name is None else [name]))


def _drop(site: Site, name: str, commit: str | None) -> int:
    entries = dict(site.cache.entries(name))
    if commit is not None:
        own = {
            path: metadata
            for path, metadata in entries.items()
            if metadata.get("commit_hash") == commit or path.endswith(f"/{commit}.json")
        }
        inputs = {metadata.get("inputs") for metadata in own.values()}
        if query := site.config.queries.get(name):
            inputs.add(site.inputs_at(query, commit))
        inputs.discard(None)
        entries = own | {
            path: each for path, each in entries.items() if each.get("inputs") in inputs
        }
    for path in entries:
        site.cache.drop(path)
    if commit is None:
        site.cache.drop(f"{site.cache.directory}/{name}")
    return len({store.identity(path, metadata) for path, metadata in entries.items()})


def drop_for_refresh(site: Site, key: Key, names: list[str]) -> None:
    """Drop the entries of these names, and their copies under other commits."""
    paths = [site.cache.path(key.query.name, name) for name in names]
    if key.inputs and key.commit in names:
        paths += (
            path
            for path, metadata in site.cache.entries(key.query.name)
            if metadata.get("inputs") == key.inputs and "tree" not in metadata
        )
    try:
        for path in paths:
            site.cache.drop(path)
    except GraftError as error:
        site.listener.warn(error.cause)

"""Forget results."""

from collections.abc import Iterable

from graft.errors import GraftError
from graft.state.cache import TREES
from graft.state.keys import Key
from graft.state.site import Site


def invalidate(site: Site, name: str | None, revision: str | None = None) -> int:
    """Drop the results of one query or all, at one commit or all. Returns how many there were."""
    stored = site.cache.queries()
    if name is not None and name not in stored:
        site.config.query(name)
    commit = None if revision is None else site.repository.resolve(revision)
    count = 0
    for query in stored if name is None else [name]:
        for path, metadata in list(site.cache.entries(query)):
            if commit in (None, metadata.get("commit_hash")) or path.endswith(f"/{commit}.json"):
                site.cache.drop(path)
                count += 1
        if commit is None:
            site.cache.drop(f"{site.cache.directory}/{query}")
    return count


def drop_for_refresh(site: Site, keys: Iterable[Key]) -> None:
    try:
        for key in keys:
            name = f"{TREES}/{key.tree}" if key.changes else key.commit
            site.cache.drop(site.cache.path(key.query.name, name))
    except GraftError as error:
        site.listener.warn(error.cause)

"""Remember which results were measured since anything was last installed on this machine.

A script may call a tool that the query's command does not name, so a stored result may be from an
older version of it. That must never be why a check fails.
"""

import functools
import os

from graft.cache import keys
from graft.cache.entry import Result
from graft.cache.store import Cache
from graft.config import Query

_MOST_REMEMBERED = 64


class Freshness:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def is_fresh(self, query: Query, result: Result) -> bool:
        return self._name_of(result) in self._known(query)

    def note(self, query: Query, result: Result) -> None:
        """Note a result that has just been measured."""
        if not self.is_fresh(query, result):
            latest = [self._name_of(result), *self._known(query)][:_MOST_REMEMBERED]
            self._cache.write_hint(f"{query.name}/fresh", {"results": latest})

    def _known(self, query: Query) -> list[str]:
        known = self._cache.read_hint(f"{query.name}/fresh").get("results")
        return known if isinstance(known, list) else []

    def _name_of(self, result: Result) -> str:
        stored = result.metadata
        content = stored.tree or stored.inputs or stored.commit_hash
        return keys.digest(self._installation, stored.definition, content, stored.checksum)

    @functools.cached_property
    def _installation(self) -> str:
        from graft.query.outside import programs

        return programs.installation_stamp(os.environ.get("PATH", ""))

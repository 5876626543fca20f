"""Keep a per-file query's values, steps and sums in its database, apart for each definition."""

import contextlib
import os
import time
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from graft.cache import keys
from graft.cache.file_store import FileStore
from graft.cache.keys import Definition
from graft.cache.store import Cache
from graft.config import Query
from graft.errors import GraftError
from graft.per_file import versions
from graft.per_file.versions import Pair, Step
from graft.system.reporter import Reporter
from graft.system.text import brief_list

# A value is reused whichever files are selected and whatever is made of their sum.
_NOT_IN_VALUES = {"name", "files", "needs", "attributes", "jq", "schema", "deterministic"}
_IN_STEPS = ("place", "files", "needs", "attributes", "counted")

_SECONDS_BETWEEN_LOOKS = 0.1
_STALLED_SECONDS = 20


class Scope(NamedTuple):
    """Which of a query's values may be used, and whether new ones may be stored."""

    definition: Definition
    variant: str  # names the programs, files and variables that the command was run with
    changed: Callable[[], list[str]]  # names what of these two has changed since


class ValueStore:
    """With `draft`, new values are of uncommitted files. They stay apart, and so are not shared."""

    def __init__(
        self, cache: Cache, query: Query, scope: Scope, reporter: Reporter, draft: bool = False
    ) -> None:
        self._cache, self._name, self._reporter = cache, query.name, reporter
        self.scope, self._draft = scope, draft
        self.database = FileStore(cache, query.name, reporter)
        components = scope.definition.components
        shaping = {name: each for name, each in components.items() if name not in _NOT_IN_VALUES}
        variant = [scope.variant] if scope.variant else []
        self.shared_name = keys.digest("values", shaping)  # of the definition, on a remote
        self.value_space = keys.digest("values", shaping, *variant)
        self._draft_space = keys.digest("drafts", shaping, *variant)
        # A command's pulled values are the team's word, and so serve every variant.
        self.pulled_space = keys.digest("pulled", shaping) if query.each else self.value_space
        self._step_space = keys.digest("steps", bool(query.each), [*map(components.get, _IN_STEPS)])
        self._sum_space = keys.digest("sums", self.value_space, self._step_space)
        self._locks = contextlib.ExitStack()

    def close(self) -> None:
        self._locks.close()
        self.database.close()

    def values(self, wanted: Collection[str]) -> dict[str, bytes]:
        found = self.database.get(self.value_space, wanted)
        if len(found) < len(wanted) and self.pulled_space != self.value_space:
            found |= self.database.get(self.pulled_space, set(wanted) - found.keys())
        if len(found) < len(wanted) and self.database.uses(self._draft_space):
            drafted = self.database.get(self._draft_space, set(wanted) - found.keys())
            if not self._draft:  # they have been committed since
                self.database.put(self.value_space, drafted)
            found |= drafted
        return found

    def has_values(self) -> bool:
        return any(
            map(self.database.uses, (self.value_space, self.pulled_space, self._draft_space))
        )

    def add_values(self, values: dict[str, bytes]) -> None:
        if changed := self.scope.changed():
            self._reporter.warn(
                f"{brief_list(changed)} changed while '{self._name}' ran, so its values are not "
                "cached, and the output may mix those of before and after; ask again"
            )
            self.database.healthy = False
            return
        self.database.put(self._draft_space if self._draft else self.value_space, values)

    def drop_values(self, unwanted: Collection[str]) -> None:
        """Drop values, and the query's results, any of which may hold them. Warn if that fails."""
        try:
            self.database.delete(unwanted, [self.value_space, self.pulled_space, self._draft_space])
            for path, _ in self._cache.entries(self._name):
                self._cache.drop(path)
        except GraftError as error:
            self._reporter.warn(f"{error.cause}. Later answers may still use old values.")

    def drop_all(self) -> None:
        spaces = self.value_space, self._draft_space
        self.drop_values([row.key for space in spaces for row in self.database.rows(space)])

    def take_turn(self, missing: Collection[str]) -> dict[str, bytes]:
        """Wait while another sweep measures, and return those of the values that it has stored.

        Other sweeps then wait until `close`. One that stores nothing for long is not waited for.
        """
        found: dict[str, bytes] = {}
        left, changed, deadline = set(missing), self._changed(), time.monotonic() + _STALLED_SECONDS

        def look() -> None:
            found.update(new := self.values(left))
            left.difference_update(new)

        def wait() -> None:
            nonlocal changed, deadline
            self._reporter.hint(f"waiting for another sweep of '{self._name}'")
            time.sleep(_SECONDS_BETWEEN_LOOKS)
            if self._changed() != changed:
                changed, deadline = self._changed(), time.monotonic() + _STALLED_SECONDS
                look()
            if not left or time.monotonic() > deadline:
                raise _EnoughWaiting

        with contextlib.suppress(_EnoughWaiting):
            name = keys.digest(self._cache.id, self._name, self.value_space)
            self._locks.enter_context(self._cache.locked(name, wait))
        look()
        return found

    def steps(self, pairs: Iterable[Pair]) -> dict[Pair, Step]:
        by_key = {old + new: (old, new) for old, new in pairs if old}
        found = self.database.get(self._step_space, by_key)
        return {by_key[key]: versions.decode(stored) for key, stored in found.items()}

    def add_steps(self, steps: dict[Pair, Step]) -> None:
        """Store steps. One from no commit is left out, since it is as large as the tree."""
        encoded = {old + new: versions.encode(step) for (old, new), step in steps.items() if old}
        self.database.put(self._step_space, encoded)

    def sums(self, commits: Iterable[str]) -> dict[str, bytes]:
        return self.database.get(self._sum_space, set(commits))

    def add_sums(self, sums: dict[str, bytes]) -> None:
        self.database.put_derived(self._sum_space, sums)

    def _changed(self) -> int:
        with contextlib.suppress(OSError):
            return os.stat(self.database.path).st_mtime_ns
        return 0


class _EnoughWaiting(Exception):
    pass

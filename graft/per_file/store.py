"""Keep a per-file query's values, steps and sums in its database, apart for each definition."""

import contextlib
import os
import time
from collections.abc import Callable, Collection, Iterable

from graft.cache import keys
from graft.cache.file_store import FileStore
from graft.cache.keys import Definition
from graft.cache.store import Cache
from graft.config import Query
from graft.errors import GraftError
from graft.per_file import versions
from graft.per_file.versions import Pair, Step
from graft.system.reporter import Reporter

# A value is reused whichever files are selected and whatever is made of their sum.
_NOT_IN_VALUES = {"name", "files", "needs", "attributes", "jq", "schema", "deterministic"}
_IN_STEPS = ("place", "files", "needs", "attributes", "counted")

_SECONDS_BETWEEN_LOOKS = 0.1
_STALLED_SECONDS = 20


class ValueStore:
    """New values are stored only while `fits_definition` says that `definition` is the query's.

    With `draft`, new values are of uncommitted files. They stay apart, and so are not shared.
    """

    def __init__(
        self,
        cache: Cache,
        query: Query,
        definition: Definition,
        fits_definition: Callable[[], bool],
        reporter: Reporter,
        draft: bool = False,
    ) -> None:
        self._cache, self._name, self._reporter = cache, query.name, reporter
        self.fits_definition, self._draft = fits_definition, draft
        self.database = FileStore(cache, query.name, reporter)
        components = definition.components
        shaping = {name: each for name, each in components.items() if name not in _NOT_IN_VALUES}
        self.value_space = keys.digest("values", shaping)
        self._draft_space = keys.digest("drafts", shaping)
        self._step_space = keys.digest("steps", bool(query.each), [*map(components.get, _IN_STEPS)])
        self._sum_space = keys.digest("sums", self.value_space, self._step_space)
        self._locks = contextlib.ExitStack()

    def close(self) -> None:
        self._locks.close()
        self.database.close()

    def values(self, wanted: Collection[str]) -> dict[str, bytes]:
        found = self.database.get(self.value_space, wanted)
        if len(found) < len(wanted) and self.database.uses(self._draft_space):
            drafted = self.database.get(self._draft_space, set(wanted) - found.keys())
            if not self._draft:  # they have been committed since
                self.database.put(self.value_space, drafted)
            found |= drafted
        return found

    def add_values(self, values: dict[str, bytes]) -> None:
        if not self.fits_definition():
            self._reporter.warn(
                f"a tool of '{self._name}' changed, so the values are not cached, and the output "
                "may mix those of both versions; ask again"
            )
            self.database.healthy = False
            return
        self.database.put(self._draft_space if self._draft else self.value_space, values)

    def drop_values(self, unwanted: Collection[str]) -> None:
        """Drop values, and the query's results, any of which may hold them. Warn if that fails."""
        try:
            self.database.delete(unwanted, [self.value_space, self._draft_space])
            for path, _ in self._cache.entries(self._name):
                self._cache.drop(path)
        except GraftError as error:
            self._reporter.warn(f"{error.cause}. Later answers may still use old values.")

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

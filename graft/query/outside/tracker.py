"""Tell which of the things that a query's commands name have changed since a run."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from graft.cache import keys
from graft.cache.entry import IN_PLACE, WORKTREE
from graft.cache.store import Cache
from graft.config import Config, Query
from graft.fastpath import dependencies
from graft.fastpath.dependencies import Dependencies
from graft.query.definitions import Definitions

if TYPE_CHECKING:
    from graft.query.outside.survey import Survey


class Tracker:
    """For one query's runs in place, or for those in temporary worktrees."""

    def __init__(
        self, definitions: Definitions, cache: Cache, config: Config, query: Query, in_place: bool
    ) -> None:
        self._definitions, self._cache, self._query = definitions, cache, query
        self._config, self._in_place = config, in_place
        self._latest: tuple[Survey, Dependencies] | None = None

    def now(self) -> "Survey":
        if (latest := self._latest) and latest[1].unchanged():
            dependencies.include(latest[1])
            return latest[0]
        from graft.query.outside import survey

        with dependencies.recording() as needs:
            found = survey.take(self._definitions, self._query, self._in_place)
        self._latest = found, needs
        return found

    def inputs(self) -> dict[str, str]:
        """Return the digests of those that are there now, and that runs do not write."""
        present, outputs = self.now().present, self._outputs()
        return {name: state for name, state in present.items() if name not in outputs}

    def changed_since(self, then: Mapping[str, str] | None) -> list[str]:
        """Name what differs from an earlier `Survey.present`, or else from `first_seen`."""
        if not (states := self.now().states):
            return []
        then = self.first_seen() if then is None else then
        changed = [name for name, state in states.items() if then.get(name) != state]
        outputs = self._outputs() if changed else ()
        return [name for name in changed if name not in outputs]

    def first_seen(self) -> dict[str, str]:
        """Return how things were when this was first asked. It stands in where no run has said."""
        hint = _hint(self._query, "first", self._in_place)
        known = self._cache.read_hint(hint).get("present")
        if not isinstance(known, dict):
            known = self.now().present
            self._cache.write_hint(hint, {"present": known})
        return known

    def changed_during_run(self, before: Mapping[str, str]) -> list[str]:
        """Name what differs from before a run that has just ended, without what runs write."""
        written = self._written_anywhere(self._query)
        return [name for name in self.changed_since(before) if name not in written]

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """Take the files that change during the block for outputs, until the next run.

        Someone else may have saved one meanwhile. So until a second run, of any query, has written
        it too, it is an output only for as long as it stays as this run left it.
        """
        before = self.now().versions
        yield
        (states, after), known = self.now(), self._written(self._query, self._in_place)
        written = {
            name: None if name in known else states.get(name)
            for name in before | after
            if before.get(name) != after.get(name)
        }
        if before and written != known:
            self._cache.write_hint(
                _hint(self._query, "outputs", self._in_place), {"written": written}
            )

    def _outputs(self) -> set[str]:
        states = self.now().states
        return {
            name
            for in_place in (False, True)
            for name, left in self._written(self._query, in_place).items()
            if left is None or states.get(name) in (left, None) or self._another_writes(name)
        }

    def _another_writes(self, name: str) -> bool:
        others = (each for each in self._config.queries.values() if each.name != self._query.name)
        return any(name in self._written_anywhere(each) for each in others)

    def _written_anywhere(self, query: Query) -> set[str]:
        return {*self._written(query, in_place=False), *self._written(query, in_place=True)}

    def _written(self, query: Query, in_place: bool) -> dict[str, Any]:
        """Return what the last run wrote, each with the digest that it left, or None if sure."""
        written = self._cache.read_hint(_hint(query, "outputs", in_place)).get("written")
        return written if isinstance(written, dict) else {}


def _hint(query: Query, topic: str, in_place: bool) -> str:
    commands = query.run, query.setup, query.each, query.env, query.shell, query.working_dir
    place = IN_PLACE if in_place else WORKTREE
    return f"{query.name}/outside/{keys.digest(commands)}-{topic}-{place}"

"""Supply the values of files: from the database if it has them, and else by measuring."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from graft.config import Query
from graft.errors import GraftError, NotCached
from graft.query.per_file import sums
from graft.query.per_file.measurer import Values
from graft.query.per_file.stored import Stored
from graft.query.per_file.sums import Value
from graft.query.per_file.tally import Tally
from graft.query.per_file.versions import File, Step, key_of

# Starts to measure files, and yields their values a batch at a time.
Measure = Callable[[list[File]], Iterator[Values]]


class FileValues:
    """Without `measure`, a value that is not stored is a `NotCached`.

    With `take_turn`, the first request waits for a sweep that may be measuring the same files.
    """

    def __init__(
        self,
        query: Query,
        stored: Stored,
        measure: Measure | None,
        refresh: bool = False,
        take_turn: bool = False,
    ) -> None:
        self._take_turn = take_turn
        self._query, self._stored, self._measure, self._refresh = query, stored, measure, refresh
        self._known: dict[str, Value | GraftError] = {}
        self._arrivals: Iterator[Values] = iter(())
        self._not_cached = NotCached(f"not every file has a cached value of '{query.name}'")
        self._measured: set[str] = set()  # the keys of the values that were not stored

    def request(self, files: Iterable[File]) -> None:
        """Look files up, oldest first, and set out to measure those that have no stored value."""
        wanted: dict[str, File] = {}
        for file in files:
            key = key_of(self._query, file.path, file.version)
            if key not in self._known and key not in self._measured:
                wanted.setdefault(key, file)
        if self._refresh:
            self._stored.drop_values(wanted)
        else:
            found = self._stored.values(wanted)
            if self._take_turn and self._measure and len(found) < len(wanted):
                self._take_turn = False
                found |= self._stored.take_turn(wanted.keys() - found.keys())
            for key, stored in found.items():
                self._known[key] = sums.parse(stored)
                del wanted[key]
        if not self._measure:
            self._known |= dict.fromkeys(wanted, self._not_cached)
        elif wanted:
            self._measured.update(wanted)
            self._arrivals = chain(self._arrivals, self._measure(list(wanted.values())))

    def apply(self, step: Step, tally: Tally) -> bool:
        """Take a step whose files were requested. Returns whether all their values were stored."""
        cached = True
        for path, version in step.items():
            if version:
                tally.put(path, version, self._wait_for(key := key_of(self._query, path, version)))
                cached &= key not in self._measured
            else:
                tally.remove(path)
        return cached

    def _wait_for(self, key: str) -> Value | GraftError:
        while key not in self._known:
            new = {}
            for file, value in next(self._arrivals):
                arrived = key_of(self._query, file.path, file.version)
                if isinstance(value, GraftError):  # not stored, so the next sweep tries again
                    self._known[arrived] = value
                else:
                    self._known[arrived], new[arrived] = sums.parse(value), value
            self._stored.add_values(new)
        return self._known[key]

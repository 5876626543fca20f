"""One query's way through a sweep: its steps, the values of their files, and its tallies."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from graft.errors import GraftError, NotCached, RepositoryError
from graft.per_file import steps
from graft.per_file.measurers.base import Measurer, Values
from graft.per_file.store import ValueStore
from graft.per_file.tally import GroupOf, Tally, Value, parse_value
from graft.per_file.versions import FileVersion, Pair, Step

# Each write touches most pages of the database, so values that come cheaply are saved in bulk.
_WORTH_A_WRITE = 25_000


class Route(NamedTuple):
    """Where a sweep takes one query."""

    parents: Mapping[str, str | None]  # the commits in order, each with its first parent if known
    start: Tally | None = None  # to carry on from, instead of listing the first commit's files
    refresh: bool = False


class _Move(NamedTuple):
    """How to get the tally of `commit` from that of `base`, or from nothing."""

    base: str | None
    commit: str
    step: Step | RepositoryError


class Track:
    """The versions in `failures` are not measured again, and new ones are added to it."""

    def __init__(
        self, measurer: Measurer, store: ValueStore, failures: dict[str, GraftError], route: Route
    ) -> None:
        self._measurer, self._store, self._failures, self._route = measurer, store, failures, route
        self._is_history = len(route.parents) > 1
        self._pairs = steps.pairs_of(route.parents, route.start.commit if route.start else None)
        self._steps = self._store.steps(self._pairs)
        self._moves: list[_Move] = []
        self.values: dict[str, Value | GraftError] = {}  # by key
        self._unsaved: dict[str, bytes] = {}
        self._measured: set[str] = set()  # the keys of the values that were not stored

    def unknown_pairs(self) -> list[Pair]:
        return [pair for pair in self._pairs if pair not in self._steps]

    def add_steps(self, found: dict[Pair, Step]) -> None:
        self._steps |= found
        if self._is_history:  # a single jump is rarely made again
            self._store.add_steps(found)

    def paths(self) -> set[str]:
        return {path for _, _, step in self._moves if isinstance(step, dict) for path in step}

    def look_up(self, may_measure: bool) -> list[FileVersion]:
        """Lay out the moves, read the stored values, and return the files to measure."""
        self._moves, key_of = list(self._lay_out_moves(may_measure)), self._measurer.key
        wanted: dict[str, tuple[str, str, str]] = {}  # by key, the first file that has it
        for _, commit, step in self._moves:
            for path, version in step.items() if isinstance(step, dict) else ():
                if version:
                    wanted.setdefault(key_of(path, version), (path, version, commit))
        if self._route.refresh:
            self._store.drop_values(wanted)
        else:
            found = self._store.values(wanted)
            is_costly = self._is_history and self._measurer.runs_commands
            if is_costly and may_measure and len(found) < len(wanted):
                found |= self._store.take_turn(wanted.keys() - found.keys())
            parsed = {stored: parse_value(stored) for stored in set(found.values())}
            self.values = {key: parsed[stored] for key, stored in found.items()}
        missing = [key for key in wanted if key not in self.values]
        if not may_measure:
            cause = f"not every file has a cached value of '{self._measurer.query.name}'"
            self.values |= dict.fromkeys(missing, NotCached(cause))
            return []
        self._measured, failures = set(missing), self._failures
        self.values |= {key: failures[key] for key in missing if key in failures}
        return [FileVersion(*wanted[key]) for key in missing if key not in failures]

    def add_values(self, values: Values) -> None:
        for file, value in values:
            key = self._measurer.key(file.path, file.version)
            if isinstance(value, GraftError):
                self.values[key] = self._failures[key] = value
            else:
                self.values[key], self._unsaved[key] = parse_value(value), value
        if self._measurer.runs_commands or len(self._unsaved) >= _WORTH_A_WRITE:
            self.save()

    def save(self) -> None:
        unsaved, self._unsaved = self._unsaved, {}
        if unsaved:
            self._store.add_values(unsaved)

    def tallies(
        self, group_of: GroupOf | None, arrivals: Iterator[None]
    ) -> Iterator[Tally | RepositoryError]:
        start, key_of, values = self._route.start, self._measurer.key, self.values
        kept = {start.commit: start} if start else {}  # while a later commit builds on them
        uses = Counter(move.base for move in self._moves)
        for base, commit, step in self._moves:
            if isinstance(step, RepositoryError):
                yield step
                continue
            uses[base] -= 1
            if base is None:
                tally = Tally(self._measurer.query, group_of)
            else:
                tally = kept[base].copy() if uses[base] else kept.pop(base)
            if uses[commit]:
                kept[commit] = tally
            tally.commit, tally.cached = commit, True
            for path, version in step.items():
                if not version:
                    tally.remove(path)
                    continue
                key = key_of(path, version)
                while key not in values:
                    next(arrivals)
                tally.put(path, version, values[key])
                if key in self._measured:
                    tally.cached = False
            yield tally

    def _lay_out_moves(self, may_measure: bool) -> Iterator[_Move]:
        """Yield each commit's move. One that cannot be reached from its base starts afresh."""
        start, unreadable = self._route.start, set()
        for base, commit in self._pairs:
            step = self._steps.pop((base, commit), None)
            if step is not None and base not in unreadable:
                if start and base == start.commit:
                    step = self._to_retry(start, step, may_measure) | step
                yield _Move(base, commit, step)
                continue
            try:
                yield _Move(None, commit, self._measurer.files(commit))
            except RepositoryError as error:
                unreadable.add(commit)
                yield _Move(None, commit, error)

    def _to_retry(self, start: Tally, step: Step, may_measure: bool) -> Step:
        """Return the files that had no stored value, unless one shows that this is a miss too."""
        gaps = (
            (path, version)
            for path, (version, why) in start.gaps.items()
            if isinstance(why, NotCached) and path not in step
        )
        first = dict(islice(gaps, 1))
        keys = [self._measurer.key(*file) for file in first.items()]
        return first | dict(gaps) if may_measure or self._store.values(keys) else {}

"""Answer a per-file query at many commits, carrying the sum from each to the next."""

import contextlib
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from graft.config import Query
from graft.errors import GraftError, NotCached, QueryFailed, RepositoryError
from graft.git.commits import Commit
from graft.query.per_file.measurer import Values
from graft.query.per_file.planning import Move, Plan, new_files, pairs_of
from graft.query.per_file.shaping import Shaper
from graft.query.per_file.stored import Stored
from graft.query.per_file.tally import GroupOf, Tally
from graft.query.per_file.values import FileValues
from graft.query.per_file.versions import File
from graft.query.per_file.worker import Pair
from graft.query.per_file.workers import OneWorker, Workers, make_worker
from graft.query.project import Project

_QUICK_STEPS = 100  # so few take too little time for a progress bar


class Answer(NamedTuple):
    json: bytes
    cached: bool  # no file had to be measured for this commit


def sweep(
    project: Project,
    query: Query,
    commits: Sequence[Commit],
    workers: Workers | None,
    *,
    group_of: GroupOf | None = None,
    summaries: bool = False,
    refresh: bool = False,
) -> Generator[Answer | GraftError, None, None]:
    """Yield each commit's data in order, as soon as it is known. Without workers, measure nothing.

    With `group_of`, the data is `{"total": ..., "by": ...}`, and names all groups at every commit.
    """
    project.definitions.validate(query)
    shaper = Shaper(project, query, summaries)
    with contextlib.ExitStack() as stack:
        stored = stack.enter_context(contextlib.closing(Stored(project, query)))
        sums = {} if group_of or refresh else stored.sums(commit.id for commit in commits)
        rest = [commit for commit in commits if commit.id not in sums]
        run = _Sweep(project, query, stored, workers, stack)
        answers = run.answers(rest, len(sums), shaper, group_of, refresh)
        for commit in commits:
            if commit.id not in sums:
                yield next(answers)
                continue
            try:
                yield Answer(shaper.finish(sums[commit.id]), True)
            except QueryFailed as error:
                yield error.with_traceback(None)


class _Sweep:
    """Adds up the commits whose sums are not stored. `stack` ends what it starts."""

    def __init__(
        self,
        project: Project,
        query: Query,
        stored: Stored,
        workers: Workers | None,
        stack: contextlib.ExitStack,
    ) -> None:
        self._project, self._query, self._stored, self._stack = project, query, stored, stack
        self._own = make_worker(project, project.repository, query, None)
        stack.callback(self._own.close)
        self._workers, self._may_measure = workers or OneWorker(self._own), workers is not None
        self._done = self._left = 0
        self._advance: Callable[[], None] | None = None

    def answers(
        self,
        commits: Sequence[Commit],
        done: int,
        shaper: Shaper,
        group_of: GroupOf | None,
        refresh: bool,
    ) -> Iterator[Answer | GraftError]:
        query, stored, pairs = self._query, self._stored, pairs_of(commits)
        self._done, self._left = done, len(commits)
        stretches, groups = self._plan(pairs, group_of)
        measure = self._measure if self._may_measure else None
        values = FileValues(query, stored, measure, refresh, take_turn=bool(query.each))
        tallies, sums = _Tallies(Tally(query, group_of), pairs), dict[str, bytes]()
        self._stack.callback(stored.add_sums, sums)
        for moves in _requested_ahead(stretches, values):
            for base, commit, step in moves:
                answer: Answer | GraftError
                if isinstance(step, RepositoryError):
                    answer = step
                else:
                    cached = values.apply(step, tally := tallies.move(base, commit))
                    try:
                        answer = Answer(shaper.data(tally, groups), cached)
                        if stored.keeps_sums and not group_of:
                            sums[commit] = shaper.latest_sum
                    except (QueryFailed, RepositoryError, NotCached) as error:
                        answer = error.with_traceback(None)
                self._done, self._left = self._done + 1, self._left - 1
                if self._advance:
                    self._advance()
                yield answer

    def _plan(
        self, pairs: Sequence[Pair], group_of: GroupOf | None
    ) -> tuple[Iterable[list[Move]], list[str] | None]:
        """Return the moves in the stretches to measure together, and the names of all groups."""
        plan = Plan(pairs, self._stored, self._workers, self._own.versions)
        if plan.unknown > _QUICK_STEPS:
            self._show_progress()
        stretches: Iterable[list[Move]] = plan.stretches()
        if self._query.each:  # a command starts less often if it gets the whole history at once
            stretches = [list(chain.from_iterable(stretches))]
        if not group_of:
            return stretches, None
        stretches = list(stretches)
        paths = {file.path for moves in stretches for file in new_files(moves)}
        return stretches, sorted(set(map(group_of, paths)))

    def _measure(self, files: list[File]) -> Iterator[Values]:
        self._show_progress()
        return self._workers.measure(self._own.batches(files))

    def _show_progress(self) -> None:
        if self._advance is None:
            progress = self._project.reporter.progress(self._query.name, self._left, self._done)
            self._advance = self._stack.enter_context(progress)


def _requested_ahead(stretches: Iterable[list[Move]], values: FileValues) -> Iterator[list[Move]]:
    """Yield each stretch once the next is being measured, so that no worker is idle meanwhile."""
    previous: list[Move] = []
    for moves in stretches:
        values.request(new_files(moves))
        yield previous
        previous = moves
    yield previous


class _Tallies:
    """Keeps a commit's tally for as long as a later commit builds on it."""

    def __init__(self, empty: Tally, pairs: Sequence[Pair]) -> None:
        self._empty, self._uses = empty, Counter(base for base, _ in pairs)
        self._kept: dict[str, Tally] = {}

    def move(self, base: str | None, commit: str) -> Tally:
        """Return the base's tally, or a copy if it is needed again, to be made the commit's."""
        self._uses[base] -= 1
        if base is None:
            tally = self._empty.copy()
        else:
            tally = self._kept[base].copy() if self._uses[base] else self._kept.pop(base)
        if self._uses[commit]:
            self._kept[commit] = tally
        return tally

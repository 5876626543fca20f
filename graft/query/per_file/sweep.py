"""Answer a per-file query at many commits, carrying the sum from each to the next."""

import contextlib
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import NamedTuple

from graft.config import Query
from graft.errors import GraftError, NotCached, QueryFailed, RepositoryError
from graft.git.commits import Commit
from graft.query.per_file.measurer import Values
from graft.query.per_file.shaping import Shaper
from graft.query.per_file.stored import Stored
from graft.query.per_file.tally import GroupOf, Tally
from graft.query.per_file.values import FileValues
from graft.query.per_file.versions import File, Step
from graft.query.per_file.worker import Pair
from graft.query.per_file.workers import OneWorker, Workers, make_worker
from graft.query.project import Project

_FIRST_STRETCH, _LONGEST_STRETCH = 256, 4096


class Answer(NamedTuple):
    json: bytes
    cached: bool  # no file had to be measured for this commit


class _Move(NamedTuple):
    """How to get the tally of `commit` from that of `base`, or from nothing."""

    base: str | None
    commit: str
    step: Step | RepositoryError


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
    with contextlib.closing(_Sweep(project, query, workers, refresh)) as run:
        yield from run.answers(commits, group_of, Shaper(project, query, summaries))


class _Sweep:
    def __init__(
        self, project: Project, query: Query, workers: Workers | None, refresh: bool
    ) -> None:
        self._project, self._query, self._stack = project, query, contextlib.ExitStack()
        self._stored = self._stack.enter_context(contextlib.closing(Stored(project, query)))
        self._own = make_worker(project, project.repository, query, None)
        self._stack.callback(self._own.close)
        self._workers = workers or OneWorker(self._own)
        measure = self._measure if workers else None
        self._values = FileValues(query, self._stored, measure, refresh, take_turn=bool(query.each))
        self._unreadable: set[str | None] = set()
        self._done = self._total = 0
        self._advance: Callable[[], None] | None = None

    def close(self) -> None:
        self._stack.close()

    def answers(
        self, commits: Sequence[Commit], group_of: GroupOf | None, shaper: Shaper
    ) -> Iterator[Answer | GraftError]:
        self._total, pairs = len(commits), _pairs(commits)
        # A command is started less often if it is given the whole history at once.
        stretches: Iterable[list[_Move]] = map(
            self._plan, [pairs] if self._query.each else _stretches(pairs)
        )
        groups = None
        if group_of:
            stretches = list(stretches)
            paths = {file.path for moves in stretches for file in _new_files(moves)}
            groups = sorted(set(map(group_of, paths)))
        tallies = _Tallies(Tally(self._query, group_of), pairs)
        for moves in stretches:
            self._values.request(_new_files(moves))
            for base, commit, step in moves:
                answer: Answer | GraftError
                if isinstance(step, RepositoryError):
                    answer = step
                else:
                    cached = self._values.apply(step, tally := tallies.move(base, commit))
                    try:
                        answer = Answer(shaper.data(tally, groups), cached)
                    except (QueryFailed, RepositoryError, NotCached) as error:
                        answer = error.with_traceback(None)
                self._done += 1
                if self._advance:
                    self._advance()
                yield answer

    def _plan(self, pairs: Sequence[Pair]) -> list[_Move]:
        steps = self._stored.steps(pairs)
        if missing := [pair for pair in pairs if pair not in steps]:
            if len(missing) > _FIRST_STRETCH:
                self._show_progress()
            self._stored.add_steps(found := self._workers.steps(missing))
            steps |= found
        moves = []
        for base, commit in pairs:
            if (base, commit) in steps and base not in self._unreadable:
                moves.append(_Move(base, commit, steps[base, commit]))
                continue
            try:
                moves.append(_Move(None, commit, self._own.versions.step(None, commit)))
            except RepositoryError as error:
                self._unreadable.add(commit)
                moves.append(_Move(None, commit, error))
        return moves

    def _measure(self, files: list[File]) -> Iterator[Values]:
        self._show_progress()
        return self._workers.measure(self._own.batches(files))

    def _show_progress(self) -> None:
        if self._advance is None:
            left = self._total - self._done
            progress = self._project.reporter.progress(self._query.name, left, self._done)
            self._advance = self._stack.enter_context(progress)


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


def _pairs(commits: Sequence[Commit]) -> list[Pair]:
    """Pair each commit with its first parent if that came earlier, and else with the one before."""
    pairs: list[Pair] = []
    seen, previous = set(), None
    for commit in commits:
        pairs.append((commit.parent if commit.parent in seen else previous, commit.id))
        seen.add(previous := commit.id)
    return pairs


def _stretches(pairs: list[Pair]) -> Iterator[list[Pair]]:
    """Cut a history into stretches: short ones, so that rows come soon, and then longer ones."""
    start, size = 0, _FIRST_STRETCH
    while start < len(pairs):
        yield pairs[start : start + size]
        start, size = start + size, min(4 * size, _LONGEST_STRETCH)


def _new_files(moves: Iterable[_Move]) -> Iterator[File]:
    for _, commit, step in moves:
        if not isinstance(step, RepositoryError):
            yield from (File(path, version, commit) for path, version in step.items() if version)

"""Plan a sweep: for each commit, which earlier commit to start from and which files differ."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from graft.errors import RepositoryError
from graft.git.commits import Commit
from graft.query.per_file.stored import Stored
from graft.query.per_file.versions import File, Step, Versions
from graft.query.per_file.worker import Pair
from graft.query.per_file.workers import Workers

_FIRST_STRETCH, _LONGEST_STRETCH = 256, 2048


class Move(NamedTuple):
    """How to get the tally of `commit` from that of `base`, or from nothing."""

    base: str | None
    commit: str
    step: Step | RepositoryError


def pairs_of(commits: Sequence[Commit]) -> list[Pair]:
    """Pair each commit with its first parent if that came earlier, and else with the one before."""
    pairs: list[Pair] = []
    seen, previous = set(), None
    for commit in commits:
        pairs.append((commit.parent if commit.parent in seen else previous, commit.id))
        seen.add(previous := commit.id)
    return pairs


class Plan:
    """The moves of a sweep. Workers set out to find the steps that are not stored."""

    def __init__(
        self, pairs: Sequence[Pair], stored: Stored, workers: Workers, versions: Versions
    ) -> None:
        self._stored, self._versions, self._steps = stored, versions, stored.steps(pairs)
        self.unknown = len(pairs) - len(self._steps)
        self._stretches = [
            (stretch, workers.steps([pair for pair in stretch if pair not in self._steps]))
            for stretch in _stretches(pairs)
        ]
        self._unreadable: set[str | None] = set()

    def stretches(self) -> Iterator[list[Move]]:
        """Yield the moves in order, a stretch of history at a time."""
        for pairs, arrivals in self._stretches:
            found = {pair: step for some in arrivals for pair, step in some.items()}
            self._stored.add_steps(found)
            self._steps |= found
            yield list(map(self._move, pairs))

    def _move(self, pair: Pair) -> Move:
        base, commit = pair
        if (step := self._steps.pop(pair, None)) is not None and base not in self._unreadable:
            return Move(base, commit, step)
        try:
            return Move(None, commit, self._versions.step(None, commit))
        except RepositoryError as error:
            self._unreadable.add(commit)
            return Move(None, commit, error)


def _stretches(pairs: Sequence[Pair]) -> Iterator[Sequence[Pair]]:
    """Cut a history into stretches: short ones, so that rows come soon, and then longer ones."""
    start, size = 0, _FIRST_STRETCH
    while start < len(pairs):
        yield pairs[start : start + size]
        start, size = start + size, min(4 * size, _LONGEST_STRETCH)


def new_files(moves: Iterable[Move]) -> Iterator[File]:
    for _, commit, step in moves:
        if not isinstance(step, RepositoryError):
            yield from (File(path, version, commit) for path, version in step.items() if version)

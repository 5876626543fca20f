"""Carry a tally from one request to the next, so that a commit costs only the files that differ.

A sweep knows its commits in advance. This is for callers that do not, such as `bisect` and `batch`.
"""

import contextlib
import threading
from collections.abc import Iterator
from itertools import islice

from graft.config import Query
from graft.errors import GraftError, NotCached
from graft.query.per_file.measurer import Values
from graft.query.per_file.shaping import Shaper
from graft.query.per_file.stored import Stored
from graft.query.per_file.tally import Tally
from graft.query.per_file.values import FileValues
from graft.query.per_file.versions import File, Step, Versions, key_of
from graft.query.per_file.workers import OneWorker, make_worker
from graft.query.project import Project


def add_up(
    project: Project,
    query: Query,
    definition: str,
    commit: str,
    cached_only: bool,
    stop: threading.Event | None,
) -> tuple[bytes, bool]:
    """Return a commit's data, and whether no file had to be measured."""
    # It is taken out while in use, so that an interrupted move leaves nothing half done.
    carrier = project.carriers.pop(query.name, None)
    if carrier is None or carrier.definition != definition:
        carrier = Carrier(project, query, definition)
    cached = carrier.move(project, commit, cached_only, stop)
    try:
        return carrier.shaper.data(carrier.tally), cached
    finally:
        project.carriers[query.name] = carrier


class Carrier:
    """The tally of the commit that was asked about last. Between moves it holds nothing open."""

    def __init__(self, project: Project, query: Query, definition: str) -> None:
        self._query, self.definition = query, definition
        self._stored, self.shaper = Stored(project, query), Shaper(project, query)
        self._versions = Versions(project.repository, query, project.prefix)
        self._commit: str | None
        self._start(generation=0)

    @property
    def is_lasting(self) -> bool:
        """Whether it knows only what the database does. If not, it suits just one command."""
        return self._stored.store.healthy and not self._failures

    def move(
        self, project: Project, commit: str, cached_only: bool, stop: threading.Event | None
    ) -> bool:
        """Make the tally that of a commit, and return whether no file had to be measured."""

        def measure(files: list[File]) -> Iterator[Values]:
            failures = self._failures
            yield [(file, failures[file[:2]]) for file in files if file[:2] in failures]
            worker = make_worker(project, project.repository, self._query, stop, self._versions)
            stack.callback(worker.close)
            untried = [file for file in files if file[:2] not in failures]
            for values in OneWorker(worker).measure(worker.batches(untried)):
                failures |= {file[:2]: why for file, why in values if isinstance(why, GraftError)}
                yield values

        with contextlib.ExitStack() as stack:
            stack.callback(self._stored.close)
            generation = self._stored.store.generation()
            if generation != self._generation or (not generation and self._is_orphaned()):
                self._start(generation)
            step = self._step_to(commit)
            step = self._to_retry(step, cached_only) | step
            values = FileValues(self._query, self._stored, None if cached_only else measure)
            values.request(File(path, version, commit) for path, version in step.items() if version)
            self._commit = commit
            return values.apply(step, self.tally)

    def _start(self, generation: int) -> None:
        self.tally, self._generation = Tally(self._query), generation
        self._commit = None
        self._failures: dict[tuple[str, ...], GraftError] = {}  # by path and version

    def _is_orphaned(self) -> bool:
        """Given that there is no database, return whether the last move made one that is gone."""
        return bool(self.tally.values) and self._stored.store.healthy

    def _step_to(self, commit: str) -> Step:
        pair = self._commit, commit
        if (step := self._stored.steps([pair]).get(pair)) is not None:
            return step
        try:
            return self._versions.step(*pair)
        except GraftError:  # the earlier commit may be gone, as after a rebase and `git gc`
            self._start(self._generation)
            return self._versions.step(None, commit)

    def _to_retry(self, step: Step, cached_only: bool) -> Step:
        """Return the files that have no value yet, unless one shows that the commit is a miss."""
        gaps = (
            (path, version)
            for path, (version, why) in self.tally.gaps.items()
            if isinstance(why, NotCached) and path not in step
        )
        first = dict(islice(gaps, 1))
        keys = [key_of(self._query, *file) for file in first.items()]
        return {} if cached_only and not self._stored.values(keys) else first | dict(gaps)

"""Compare trees and measure batches for a sweep: in the caller's thread, or several at a time."""

import contextlib
import queue
import threading
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from graft.config import Query
from graft.git.repository import Repository
from graft.query.per_file.counting import Counter
from graft.query.per_file.measurer import Batch, Values
from graft.query.per_file.versions import Step, Versions
from graft.query.per_file.worker import Pair, Worker, WorkerProcess
from graft.query.project import Project
from graft.system import threads

_PAIRS_AT_ONCE = 128


class Workers(Protocol):
    def steps(self, pairs: Sequence[Pair]) -> dict[Pair, Step]:
        """Return the step for each pair of commits whose trees can be read."""

    def measure(self, batches: Sequence[Batch]) -> Iterator[Values]:
        """Start batches in their order, and yield the values of each as it finishes."""


def make_worker(
    project: Project,
    repository: Repository,
    query: Query,
    stop: threading.Event | None,
    versions: Versions | None = None,
) -> Worker:
    """Return a worker for the commits of `repository`, which may be a handle with drafts."""
    versions = versions or Versions(repository, query, project.prefix)
    if not query.each:
        return Worker(versions, Counter(repository, query))
    from graft.query.per_file.each import Command

    return Worker(versions, Command(project, repository, query, versions, stop))


class OneWorker:
    """Does the work in the caller's thread, as it is asked for."""

    def __init__(self, worker: Worker) -> None:
        self._worker, self.steps = worker, worker.steps

    def measure(self, batches: Sequence[Batch]) -> Iterator[Values]:
        return map(self._worker.measure, batches)


class SeveralWorkers:
    """Does the work in `jobs` threads, which start when there is some and stop at `close`.

    Reading git's objects holds the GIL. So unless a command does the measuring, all threads but
    the first pass their work on to a process of their own.
    """

    def __init__(self, project: Project, query: Query, jobs: int) -> None:
        self._project, self._query, self._jobs = project, query, jobs
        self._tasks: queue.SimpleQueue[tuple[str, Any] | None] = queue.SimpleQueue()
        self._results: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._stop, self._started, self._stack = threading.Event(), 0, contextlib.ExitStack()
        self._pool = self._stack.enter_context(threads.pool(jobs, self._stop))

    def close(self) -> None:
        self._stop.set()
        for _ in range(self._started):
            self._tasks.put(None)
        self._stack.close()

    def steps(self, pairs: Sequence[Pair]) -> dict[Pair, Step]:
        runs = [pairs[at : at + _PAIRS_AT_ONCE] for at in range(0, len(pairs), _PAIRS_AT_ONCE)]
        return {pair: step for part in self._map("steps", runs) for pair, step in part.items()}

    def measure(self, batches: Sequence[Batch]) -> Iterator[Values]:
        return self._map("measure", batches)

    def _map(self, method: str, arguments: Sequence[Any]) -> Iterator[Any]:
        for argument in arguments:
            self._tasks.put((method, argument))
        while self._started < min(self._jobs, len(arguments)):
            self._pool.submit(self._work, self._project.for_another_thread(), self._started)
            self._started += 1
        for _ in arguments:
            if isinstance(result := self._results.get(), BaseException):
                raise result
            yield result

    def _work(self, project: Project, number: int) -> None:
        try:
            with project, contextlib.ExitStack() as stack:
                worker = make_worker(project, project.repository, self._query, self._stop)
                stack.callback(worker.close)
                call = worker.call
                if number and not self._query.each:
                    process = WorkerProcess(worker, project.repository, self._query, project.prefix)
                    stack.callback(process.close)
                    process.wait_until_ready(self._stop)
                    call = process.call
                while (task := self._tasks.get()) and not self._stop.is_set():
                    self._results.put(call(*task))
        except BaseException as error:  # noqa: BLE001
            self._results.put(error)

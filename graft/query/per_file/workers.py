"""Compare trees and measure batches for a sweep: in the caller's thread, or several at a time."""

import contextlib
import functools
import itertools
import queue
import threading
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from graft.config import Query
from graft.git.repository import Repository
from graft.query.per_file.counting import Counter
from graft.query.per_file.measurer import Batch, Values
from graft.query.per_file.versions import Step, Versions
from graft.query.per_file.worker import Pair, Worker, WorkerProcess
from graft.query.project import Project
from graft.system import threads

_PAIRS_AT_ONCE = 256


class Workers(Protocol):
    """Both calls may start their work at once, and yield its results in any order."""

    def steps(self, pairs: Sequence[Pair]) -> Iterator[dict[Pair, Step]]:
        """Find the step for each pair of commits whose trees can be read."""

    def measure(self, batches: Sequence[Batch]) -> Iterator[Values]:
        """Measure batches, starting them in their order."""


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
    """Does the work in the caller's thread, when its results are asked for."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker

    def steps(self, pairs: Sequence[Pair]) -> Iterator[dict[Pair, Step]]:
        return map(self._worker.steps, [pairs])

    def measure(self, batches: Sequence[Batch]) -> Iterator[Values]:
        return map(self._worker.measure, batches)


class _Task(NamedTuple):
    priority: int  # measuring comes first, since rows are waiting for it
    number: int
    method: str  # of `Worker`, or "" to end a thread
    argument: Any
    results: queue.SimpleQueue[Any]


class SeveralWorkers:
    """Does `jobs` tasks at a time, in threads that start when there is work and stop at `close`.

    Reading git's objects holds the GIL. So for `count` and `match`, each thread passes its tasks
    on to a process, and the caller's thread is one of the jobs whenever it would have to wait.
    """

    def __init__(self, project: Project, query: Query, jobs: int) -> None:
        self._project, self._query = project, query
        self._threads, self._started = jobs if query.each else jobs - 1, 0
        self._tasks: queue.PriorityQueue[_Task] = queue.PriorityQueue()
        self._numbers, self._stop = itertools.count(), threading.Event()
        self._stack = contextlib.ExitStack()
        self._pool = self._stack.enter_context(threads.pool(jobs, self._stop))

    def close(self) -> None:
        self._stop.set()
        for _ in range(self._started):
            self._tasks.put(_Task(0, next(self._numbers), "", None, queue.SimpleQueue()))
        self._stack.close()

    def steps(self, pairs: Sequence[Pair]) -> Iterator[dict[Pair, Step]]:
        runs = [pairs[at : at + _PAIRS_AT_ONCE] for at in range(0, len(pairs), _PAIRS_AT_ONCE)]
        return self._start(2, "steps", runs)

    def measure(self, batches: Sequence[Batch]) -> Iterator[Values]:
        return self._start(1, "measure", batches)

    def _start(self, priority: int, method: str, arguments: Sequence[Any]) -> Iterator[Any]:
        results: queue.SimpleQueue[Any] = queue.SimpleQueue()
        for argument in arguments:
            self._tasks.put(_Task(priority, next(self._numbers), method, argument, results))
        wanted = len(arguments) - (not self._query.each)
        while self._started < min(self._threads, wanted):
            self._pool.submit(self._work, self._project.for_another_thread())
            self._started += 1
        return (self._next(results) for _ in arguments)

    def _next(self, results: queue.SimpleQueue[Any]) -> Any:
        with contextlib.suppress(queue.Empty):
            while not self._query.each and results.empty():
                task = self._tasks.get_nowait()
                task.results.put(self._own.call(task.method, task.argument))
        if isinstance(result := results.get(), BaseException):
            raise result
        return result

    @functools.cached_property
    def _own(self) -> Worker:
        return make_worker(self._project, self._project.repository, self._query, None)

    def _work(self, project: Project) -> None:
        with project, contextlib.ExitStack() as stack:

            @functools.cache
            def own() -> Worker:
                worker = make_worker(project, project.repository, self._query, self._stop)
                return stack.enter_context(contextlib.closing(worker))

            process = None
            if not self._query.each:
                process = WorkerProcess(project.repository, self._query, project.prefix)
                stack.enter_context(contextlib.closing(process)).wait_until_ready(self._stop)
            while (task := self._tasks.get()).method and not self._stop.is_set():
                try:
                    result = process.call(task.method, task.argument) if process else None
                    task.results.put(own().call(*task[2:4]) if result is None else result)
                except BaseException as error:  # noqa: BLE001
                    task.results.put(error)

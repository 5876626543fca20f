"""Send a sweep's misses to a Dask cluster, and import the results that come back."""

import contextlib
import functools
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple

from distributed.comm.addressing import get_address_host_port

from graft.cache.entry import Result
from graft.config import Query
from graft.errors import GraftError, QueryFailed
from graft.history import sweep
from graft.history.cluster import file_batches, worker
from graft.history.cluster.connection import Connection, Finished, Task, connect
from graft.history.sweep import Batch, Deliver, Runner
from graft.per_file.measurers.base import Workers
from graft.query.evaluation import Options
from graft.query.project import Project
from graft.sharing import importing
from graft.system import threads

_TASK_SECONDS = 0.5  # quick commits are grouped into tasks of about this length


def cluster_runner(address: str) -> Runner:
    try:
        get_address_host_port(address)
    except (ValueError, NotImplementedError):
        remedy = "Write it as in tcp://host:8786."
        raise GraftError(f"'{address}' is not a scheduler's address", remedy) from None
    return _ClusterRunner(address)


class _ClusterRunner(NamedTuple):
    address: str

    def __call__(
        self, project: Project, query: Query, batches: list[Batch], deliver: Deliver
    ) -> AbstractContextManager[object]:
        return _run(self.address, project, query, batches, deliver)

    def for_files(self, project: Project, queries: Sequence[Query]) -> Workers:
        for name in (query.name for query in queries if not query.each):
            project.reporter.note(f"'{name}' runs no command, so it is measured on this machine")
        cluster = functools.partial(file_batches.measure, self.address, project)
        return sweep.LocalRunner().for_files(project, queries)._replace(cluster=cluster)


@contextlib.contextmanager
def _run(
    address: str, project: Project, query: Query, batches: list[Batch], deliver: Deliver
) -> Iterator[None]:
    if recorded := sweep.recorded_parts(project, query):
        raise GraftError(
            f"this sweep cannot run on a cluster: workers have no records of '{recorded[0].name}'",
            f"Sweep the other parts of '{query.name}' there, and then it without --scheduler.",
        )
    stop, commits = threading.Event(), [commit for batch in batches for commit in batch]
    with connect(address, project, query, commits) as connection, threads.pool(1, stop) as pool:
        dispatch = _Dispatch(project.for_another_thread(), query, deliver, stop)
        pool.submit(sweep.run_in_thread, deliver, dispatch.run, connection, batches)
        yield


class _Dispatch:
    """Makes tasks of batches, in the order of history, and collects their results."""

    def __init__(
        self, project: Project, query: Query, deliver: Deliver, stop: threading.Event
    ) -> None:
        self._project, self._query, self._deliver, self._stop = project, query, deliver, stop
        self._size = 1

    def run(self, connection: Connection, batches: list[Batch]) -> None:
        with contextlib.closing(connection.run(self._tasks(batches), self._stop)) as finished:
            for each in finished:
                self._collect(each)

    def _tasks(self, batches: list[Batch]) -> Iterator[Task]:
        sent = 0
        while run := batches[sent : sent + self._size]:
            sent += len(run)
            sums: list[Result] = []
            run = [[commit for commit in batch if self._add_sums(commit, sums)] for batch in run]
            yield worker.run, self._query.name, run, sums

    def _add_sums(self, commit: str, sums: list[Result]) -> bool:
        """Add the results of the per-file parts, whose values are here, or deliver a failure."""
        for part in self._project.with_parts(self._query):
            if part.per_file:
                outcome = sweep.outcome_at(self._project, part, commit, Options(stop=self._stop))
                if not isinstance(outcome, Result):
                    self._deliver(commit, outcome)
                    return False
                sums.append(outcome)
        return True

    def _collect(self, finished: Finished) -> None:
        _, _, run, _ = finished.task
        delivery: worker.Delivery | None = finished.result
        if delivery is None:
            for commit in (commit for batch in run for commit in batch):
                self._deliver(commit, QueryFailed("every worker that tried this commit died"))
            return
        quick = finished.seconds < _TASK_SECONDS
        self._size = min(2 * len(run), 32) if quick else max(len(run) // 2, 1)
        for warning in delivery.warnings:
            self._project.reporter.warn(warning)
        for result in delivery.stored:
            query = self._project.config.queries[result.metadata.query_name]
            # The workers stand in for this machine, so their results last as long as its own would.
            outside = self._project.tracker(query).now().present if query.has_command else None
            result = result._replace(metadata=result.metadata._replace(outside=outside))
            importing.import_result(self._project, query, result, isolated=True)
        for commit, outcome in delivery.outcomes:
            self._deliver(commit, outcome)

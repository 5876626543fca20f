"""Send the batches of a per-file query's `each` to a Dask cluster."""

import contextlib
from collections.abc import Iterator, Sequence

from graft.config import Query
from graft.errors import QueryFailed
from graft.history.cluster import worker
from graft.history.cluster.connection import connect
from graft.query.per_file.measurer import Batch, Values
from graft.query.per_file.versions import Step
from graft.query.per_file.worker import Pair
from graft.query.per_file.workers import OneWorker, make_worker
from graft.query.project import Project


class ClusterWorkers:
    """Compares trees on this machine, and connects only if there are files to measure."""

    def __init__(self, address: str, project: Project, query: Query) -> None:
        self._address, self._project, self._query = address, project, query
        self._stack = contextlib.ExitStack()
        self._own = make_worker(project, project.repository, query, None)
        self._stack.callback(self._own.close)

    def steps(self, pairs: Sequence[Pair]) -> Iterator[dict[Pair, Step]]:
        return OneWorker(self._own).steps(pairs)

    def close(self) -> None:
        self._stack.close()

    def measure(self, batches: Sequence[Batch]) -> Iterator[Values]:
        project, query, enter = self._project, self._query, self._stack.enter_context
        commits = list(dict.fromkeys(file.commit for batch in batches for file in batch))
        connection = enter(connect(self._address, project, query, commits))
        tasks = ((worker.measure, query.name, batch) for batch in batches)
        for (_, _, batch), result, _ in enter(contextlib.closing(connection.run(tasks))):
            if result is None:
                cause = "every worker that tried this file's batch died"
                yield [(file, QueryFailed(f"{file.path}: {cause}")) for file in batch]
                continue
            values, warnings = result
            for warning in warnings:
                project.reporter.warn(warning)
            yield values

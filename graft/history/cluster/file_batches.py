"""Send the batches of a per-file query's `each` to a Dask cluster."""

import contextlib
from collections.abc import Iterator

from graft.config import Query
from graft.errors import QueryFailed
from graft.history.cluster import worker
from graft.history.cluster.connection import Finished, connect
from graft.per_file.measurers.base import Batch, Values
from graft.query.project import Project


@contextlib.contextmanager
def measure(
    address: str, project: Project, query: Query, batches: list[Batch]
) -> Iterator[Iterator[Values]]:
    commits = list(dict.fromkeys(file.commit for batch in batches for file in batch))
    tasks = ((worker.measure, query.name, batch) for batch in batches)
    with (
        connect(address, project, query, commits) as connection,
        contextlib.closing(connection.run(tasks)) as finished,
    ):
        yield (_values(project, each) for each in finished)


def _values(project: Project, finished: Finished) -> Values:
    _, _, batch = finished.task
    if finished.result is None:
        cause = "every worker that tried this file's batch died"
        return [(file, QueryFailed(f"{file.path}: {cause}")) for file in batch]
    delivered: tuple[Values, list[str]] = finished.result
    values, warnings = delivered
    for warning in warnings:
        project.reporter.warn(warning)
    return values

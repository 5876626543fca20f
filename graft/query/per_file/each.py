"""Measure files for `each`, by running the query's command on batches of them."""

import threading
from collections.abc import Sequence

from graft.config import Query
from graft.errors import GraftError
from graft.git.repository import Repository
from graft.query.per_file.measurer import Batch, Values
from graft.query.per_file.versions import File, Versions
from graft.query.project import Project


class Command:
    def __init__(
        self,
        project: Project,
        repository: Repository,
        query: Query,
        versions: Versions,
        stop: threading.Event | None,
    ) -> None:
        pass

    def batches(self, files: Sequence[File]) -> list[Batch]:
        raise GraftError("`each` is not built yet")

    def measure(self, batch: Batch) -> Values:
        raise GraftError("`each` is not built yet")

    def close(self) -> None:
        pass

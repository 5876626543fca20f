"""Start a query's `each` on files that lie ready in a directory, and return their values."""

import os
import threading
from collections.abc import Collection

from graft.config import Query
from graft.per_file.measurers.each import batching, output
from graft.query.command import reports, script
from graft.query.project import Project


class EachTool:
    """The `Tool` that the measurer of `each` is given."""

    def __init__(self, project: Project, query: Query) -> None:
        self._project, self._query = project, query

    def room(self) -> int:
        return batching.room_for_arguments(self._environment(), self._query.each)

    def run(
        self,
        root: str,
        batch: Collection[str],
        present: Collection[str],
        scratch: str,
        git_variables: dict[str, str],
        stop: threading.Event | None,
    ) -> dict[str, bytes]:
        project, query = self._project, self._query
        start, env = os.path.normpath(f"{root}/{project.prefix}"), self._environment()
        launcher = script.Launcher(project, query, root, start, env, git_variables, stop)
        checkouts = filter(None, (project.repository.root, project.definitions.checkout))
        paths = output.BatchPaths(present, root, project.prefix, checkouts)
        arguments = [batching.as_argument(path, project.prefix) for path in sorted(batch)]
        with script.output_directory(scratch) as directory:
            with project.tracker(query).running():
                done = launcher.run(query.each, directory, arguments)
            if query.parse == "json" and any(batching.lossy(path) != path for path in batch):
                # A script that echoes such a name prints what is not UTF-8, and so not yet JSON.
                done.stdout[:] = os.fsdecode(bytes(done.stdout)).encode(errors="backslashreplace")
            with launcher.reading(done):
                data = reports.of_run(project.config, query, done, directory, paths)
                return output.split(query, data, batch, paths)

    def _environment(self) -> dict[str, str]:
        return script.environment(self._project, self._query, None)

"""Measure files for `each`, by running the query's command on batches of them."""

import functools
import os
import re
import threading
from collections.abc import Sequence

from graft.config import Query
from graft.errors import GraftError, QueryFailed, RepositoryError
from graft.git.checkout.scratch import Scratch, was_cleaned
from graft.git.repository import Repository
from graft.query.command import script
from graft.query.per_file import batch_run, batching
from graft.query.per_file.batch_files import BatchWriter
from graft.query.per_file.batch_paths import as_argument
from graft.query.per_file.controls import controls
from graft.query.per_file.each_version import Version
from graft.query.per_file.measurer import Batch, Values
from graft.query.per_file.narrowing import Narrower
from graft.query.per_file.versions import File, Versions
from graft.query.project import Project
from graft.system import files as file_system

# In a line of `path:line: message`, a part of such a name could pass for another file's.
_BREAKS_A_LINE = re.compile(r'[\x00-\x1f:|"`]')


class Command:
    def __init__(
        self,
        project: Project,
        repository: Repository,
        query: Query,
        versions: Versions,
        stop: threading.Event | None,
    ) -> None:
        self._project, self._repository, self._query = project, repository, query
        self._versions, self._stop = versions, stop
        self._writer, self._scratch = BatchWriter(repository), Scratch(repository)
        self._env = script.environment(project, query, None)
        self._needs: dict[str, dict[str, str]] = {}  # by their digest
        self._narrower = Narrower(self._attempt, functools.partial(controls, repository, versions))

    def batches(self, files: Sequence[File]) -> list[Batch]:
        room = batching.room_for_arguments(self._env, self._query.each)
        limits = batching.Limits(arguments=min(room, batching.Limits().arguments))
        alone = set()
        if self._query.parse == "diagnostics":
            alone = {file for file in files if _BREAKS_A_LINE.search(file.path)}
        argument_of = functools.partial(as_argument, prefix=self._project.prefix)
        together = (file for file in files if file not in alone)
        batches = batching.divide(together, limits, argument_of, self._writer.size)
        return [[file] for file in sorted(alone)] + batches

    def measure(self, batch: Batch) -> Values:
        return self._narrower.measure(batch)

    def close(self) -> None:
        self._scratch.close()

    @functools.cached_property
    def _directory(self) -> str:
        return self._scratch.make()

    def _attempt(self, batch: Batch) -> Values:
        """Run the command once. If it fails, that is the value of every file that it was given."""
        # A new path each time, since tools cache by a file's path and time.
        parent = f"{self._directory}/{os.urandom(4).hex()}"
        try:
            os.makedirs(root := f"{parent}/{self._repository.name}")
            values = self._run_in(root, batch)
        except OSError as error:
            raise GraftError(
                f"cannot write the files for query '{self._query.name}': {error.strerror}",
                "Make room in the temporary directory, or set TMPDIR to another.",
            ) from None
        finally:
            file_system.remove(parent)
        if was_cleaned(self._directory):
            raise RepositoryError(
                f"the files for query '{self._query.name}' were deleted during the run",
                "Ask again. If something cleans the temporary directory, set TMPDIR to another.",
            )
        return [(file, values[file.path]) for file in batch]

    def _run_in(self, root: str, batch: Batch) -> dict[str, bytes | GraftError]:
        project, given = self._project, {file.path: file.version for file in batch}
        if (digest := Version.parse(batch[0].version).needs) not in self._needs:
            self._needs[digest] = self._versions.needs(batch[0].commit)
        needs = self._needs[digest]
        os.makedirs(directory := f"{root}/{project.prefix}".rstrip("/"), exist_ok=True)
        errors = self._writer.write(root, present := needs | given)
        if lacking := errors.keys() & needs.keys():
            return dict.fromkeys(given, errors[min(lacking)])
        if not (written := given.keys() - errors.keys()):
            return {**errors}
        ceiling = {"GIT_CEILING_DIRECTORIES": os.path.dirname(root)}
        launcher = script.Launcher(
            project, self._query, root, directory, self._env, ceiling, self._stop
        )
        try:
            return {**errors, **batch_run.run(launcher, written, present, self._directory)}
        except QueryFailed as error:
            return {**errors, **dict.fromkeys(written, error.with_traceback(None))}

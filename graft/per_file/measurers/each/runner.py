"""Lay a batch's files out in a new directory, and run the query's command on them."""

import functools
import os
import threading
from collections.abc import Collection
from typing import Protocol

from graft.errors import GraftError, QueryFailed, RepositoryError
from graft.git.checkout.scratch import Scratch, was_cleaned
from graft.git.checkout.writer import Writer
from graft.per_file.measurers.base import Batch, Values
from graft.per_file.measurers.each.narrowing import Narrower, controls
from graft.per_file.measurers.each.versions import CheckoutMeasurer, Version
from graft.system import files


class Tool(Protocol):
    """Starts a query's `each`. Any thread may use it."""

    def room(self) -> int:
        """Return how many bytes the paths of one run may take as arguments."""

    def run(
        self,
        root: str,
        batch: Collection[str],
        present: Collection[str],
        scratch: str,
        git_variables: dict[str, str],
        stop: threading.Event | None,
    ) -> dict[str, bytes]:
        """Return the value of each path of the batch. `present` are all the files in `root`."""


class BatchRunner:
    """For one thread. It remembers which files the command has worked on."""

    def __init__(
        self, measurer: CheckoutMeasurer, tool: Tool, stop: threading.Event | None
    ) -> None:
        self._measurer, self._tool, self._stop = measurer, tool, stop
        self._writer, self._scratch = Writer(measurer.repository), Scratch(measurer.repository)
        self._needs: dict[str, dict[str, str]] = {}  # by their digest
        self._narrower = Narrower(self._attempt, functools.partial(controls, measurer))

    def measure(self, batch: Batch) -> Values:
        return self._narrower.measure(batch)

    def close(self) -> None:
        self._scratch.close()

    @functools.cached_property
    def _directory(self) -> str:
        return self._scratch.make()

    def _attempt(self, batch: Batch) -> Values:
        """Run the command once. If it fails, that is the value of every file that it was given."""
        name = self._measurer.query.name
        # A new path each time, since tools cache by a file's path and time.
        parent = f"{self._directory}/{os.urandom(4).hex()}"
        try:
            values = self._run_in(f"{parent}/{self._measurer.repository.name}", batch)
        except OSError as error:
            raise GraftError(
                f"cannot write the files for query '{name}': {error.strerror}",
                "Make room in the temporary directory, or set TMPDIR to another.",
            ) from None
        finally:
            files.remove(parent)
        if was_cleaned(self._directory):
            raise RepositoryError(
                f"the files for query '{name}' were deleted during the run",
                "Ask again. If something cleans the temporary directory, set TMPDIR to another.",
            )
        return [(file, values[file.path]) for file in batch]

    def _run_in(self, root: str, batch: Batch) -> dict[str, bytes | GraftError]:
        given = {file.path: file.version for file in batch}
        if (digest := Version.parse(batch[0].version).needs) not in self._needs:
            self._needs[digest] = self._measurer.needs(batch[0].commit)
        needs = self._needs[digest]
        os.makedirs(f"{root}/{self._measurer.prefix}")
        present = {path: Version.parse(it).as_tree_file() for path, it in (needs | given).items()}
        errors = self._writer.write(root, present)
        if lacking := errors.keys() & needs.keys():
            return dict.fromkeys(given, errors[min(lacking)])
        if not (written := given.keys() - errors.keys()):
            return {**errors}
        ceiling = {"GIT_CEILING_DIRECTORIES": os.path.dirname(root)}
        try:
            values = self._tool.run(root, written, present, self._directory, ceiling, self._stop)
        except QueryFailed as error:
            return {**errors, **dict.fromkeys(written, error.with_traceback(None))}
        return {**errors, **values}

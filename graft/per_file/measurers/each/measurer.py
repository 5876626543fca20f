"""The measurer of `each`, with its batches and its pool."""

import contextlib
import functools
import queue
import re
import threading
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import as_completed

from graft.config import Query
from graft.git.checkout.writer import Writer
from graft.git.repository import Repository
from graft.per_file.measurers.base import Batch, Measurer, Pool, Values, Workers
from graft.per_file.measurers.each import batching
from graft.per_file.measurers.each.runner import BatchRunner, Tool
from graft.per_file.measurers.each.versions import CheckoutMeasurer, Version
from graft.per_file.versions import FileVersion
from graft.system import threads

# In a line of `path:line: message`, a part of such a name could pass for another file's.
_BREAKS_A_LINE = re.compile(r'[\x00-\x1f:|"`]')


class EachMeasurer(CheckoutMeasurer):
    runs_commands = True

    def __init__(
        self,
        repository: Repository,
        query: Query,
        prefix: str,
        tool: Tool,
        verbatim: Collection[str] = (),
    ) -> None:
        super().__init__(repository, query, prefix, verbatim)
        self._tool = tool

    @property
    def pool(self) -> Pool:
        return self._measure

    def runner(self, stop: threading.Event | None) -> BatchRunner:
        """Return a runner of batches for this measurer's thread."""
        return BatchRunner(self, self._tool, stop)

    @contextlib.contextmanager
    def _measure(
        self, wanted: Mapping[Measurer, list[FileVersion]], workers: Workers
    ) -> Iterator[Iterator[tuple[Measurer, Values]]]:
        batches = self._batches(wanted[self])
        with contextlib.ExitStack() as stack:
            if workers.cluster:
                arrivals = stack.enter_context(workers.cluster(self.query, batches))
            elif (jobs := min(workers.commands, len(batches))) > 1:
                arrivals = stack.enter_context(self._in_threads(batches, jobs))
            else:
                runner = stack.enter_context(contextlib.closing(self.runner(workers.stop)))
                arrivals = map(runner.measure, batches)
            yield ((self, values) for values in arrivals)

    def _batches(self, files: list[FileVersion]) -> list[Batch]:
        limits = batching.Limits(arguments=min(self._tool.room(), batching.Limits().arguments))
        alone = set()
        if self.query.parse == "diagnostics":
            alone = {file for file in files if _BREAKS_A_LINE.search(file.path)}
        writer = Writer(self.repository)
        return [[file] for file in sorted(alone)] + batching.divide(
            (file for file in files if file not in alone),
            limits,
            functools.partial(batching.as_argument, prefix=self.prefix),
            lambda file: writer.size(Version.parse(file.version).as_tree_file()),
        )

    @contextlib.contextmanager
    def _in_threads(self, batches: list[Batch], jobs: int) -> Iterator[Iterator[Values]]:
        stop = threading.Event()
        idle: queue.SimpleQueue[BatchRunner] = queue.SimpleQueue()

        def measure(batch: Batch) -> Values:
            runner = idle.get()
            try:
                return runner.measure(batch)
            finally:
                idle.put(runner)

        with contextlib.ExitStack() as stack:
            for _ in range(jobs):
                handle = self.repository.reopen()
                twin = EachMeasurer(handle, self.query, self.prefix, self._tool, self.verbatim)
                idle.put(stack.enter_context(contextlib.closing(twin.runner(stop))))
            pool = stack.enter_context(threads.pool(jobs, stop))
            finished = as_completed([pool.submit(measure, batch) for batch in batches])
            yield (future.result() for future in finished)

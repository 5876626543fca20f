"""A sweep's side on a Dask worker: a private copy of the repository, and the usual sweep code."""

import asyncio
import contextlib
import os
import queue
import tempfile
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

from distributed import SchedulerPlugin, WorkerPlugin, get_worker

from graft import __version__
from graft.cache import store
from graft.cache.entry import Result
from graft.config import Config, Query
from graft.errors import GraftError, Interrupted
from graft.git import bundle
from graft.git.worktree.temporary import Worktrees
from graft.history import sweep
from graft.history.sweep import Batch, Outcome
from graft.query.project import Site
from graft.system import files
from graft.system.reporter import Listener

_PREFIX = "graft-worker-"


class Job(NamedTuple):
    """All that a worker needs to give the answers that the caller's machine would."""

    version: str
    pack: bundle.Pack
    config: Config
    place: str
    variables: dict[str, str | None]
    tools: dict[str, tuple[bytes, int]]  # path from the root -> content and mode
    schemas: dict[str, bytes | None]


class Delivery(NamedTuple):
    outcomes: list[tuple[str, Outcome]]
    stored: list[Result]  # parts before what is composed of them
    warnings: list[str]


class _Collector(Listener):
    def __init__(self) -> None:
        self.warnings: list[str] = []

    def warn(self, message: str) -> None:
        self.warnings.append(message)


class _WorkerSite(Site):
    def __init__(self, session: "_Session", listener: Listener) -> None:
        job, repository = session.job, session.repository.reopen()
        super().__init__(repository, job.config, job.place, listener)
        self.cache = store.Cache("", job.place, "cache", listener, self.witness, session.directory)
        self.variables, self._schemas = job.variables, job.schemas

    def schema(self, query: Query) -> bytes | None:
        return self._schemas[query.name]


class _Session:
    def __init__(self, job: Job) -> None:
        _remove_abandoned()
        self.job, self.stop = job, threading.Event()
        self.directory = os.path.realpath(tempfile.mkdtemp(prefix=_PREFIX))
        self._lock = files.open_locked(f"{self.directory}/lock")
        try:
            self.repository = bundle.unpack(job.pack, f"{self.directory}/repository")
            os.makedirs(f"{self.repository.root}/{job.place}", exist_ok=True)
            for path, (content, mode) in job.tools.items():
                full = f"{self.repository.root}/{path}"
                os.makedirs(os.path.dirname(full), exist_ok=True)  # also those before a ".."
                with files.replacing(os.path.normpath(full), mode=mode) as file:
                    file.write(content)
        except BaseException:
            files.remove(self.directory)
            os.close(self._lock)
            raise
        self._idle: queue.SimpleQueue[tuple[Site, Worktrees, _Collector]] = queue.SimpleQueue()
        self._busy, self._changed = 0, threading.Condition()

    @contextlib.contextmanager
    def bench(self) -> Iterator[tuple[Site, Worktrees, _Collector]]:
        """One for each task that runs at once; the next task finds its worktree still there."""
        with self._changed:
            if self.stop.is_set():
                raise GraftError("the sweep was cancelled")
            self._busy += 1
        try:
            try:
                bench = self._idle.get_nowait()
            except queue.Empty:
                site = _WorkerSite(self, collector := _Collector())
                bench = site, Worktrees(site.repository, self.directory), collector
            yield bench
            self._idle.put(bench)
        finally:
            with self._changed:
                self._busy -= 1
                self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self.stop.set()
            self._changed.wait_for(lambda: not self._busy)
        while not self._idle.empty():
            self._idle.get()[1].close()
        files.remove(self.directory)
        os.close(self._lock)
        _remove_abandoned()


def _remove_abandoned() -> None:
    """What workers that were killed on this machine left behind."""
    for name in files.names_in(top := tempfile.gettempdir()):
        if name.startswith(_PREFIX):
            with contextlib.suppress(OSError), open(f"{top}/{name}/lock", "rb+") as lock:
                if os.path.isdir(f"{top}/{name}/repository") and files.try_lock(lock.fileno()):
                    files.remove(f"{top}/{name}")


class Shipment(WorkerPlugin):
    """Dask hands a plugin to each worker once, also to those that join or restart later."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.session: _Session | None = None

    async def setup(self, worker: Any) -> None:
        self._unpacking = asyncio.Lock()
        async with self._unpacking:
            if self.job.version == __version__:
                self.session = await asyncio.to_thread(_Session, self.job)

    async def teardown(self, worker: Any) -> None:
        async with self._unpacking:
            if self.session:
                await asyncio.to_thread(self.session.close)


class Recall(SchedulerPlugin):
    """On the scheduler: takes the shipment back if its sender leaves without doing so."""

    def __init__(self, client: str, name: str) -> None:
        self._client, self._name = client, name

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._client:
            scheduler.remove_plugin(self._name)
            if self._name in scheduler.worker_plugins:
                scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, self._name)


def mismatch(machine: str, version: object, wanted: str) -> GraftError:
    has = f"graft version {version}" if isinstance(version, str) else "no graft"
    return GraftError(
        f"{machine} has {has}, and this is version {wanted}",
        "Install the same version of graft on the scheduler and on every worker.",
    )


def run(plugin: str, name: str, batches: list[Batch]) -> Delivery:
    shipment = get_worker().plugins.get(plugin)
    if isinstance(shipment, Shipment) and shipment.job.version != __version__:  # it joined late
        raise mismatch(f"the worker {get_worker().address}", __version__, shipment.job.version)
    if not isinstance(shipment, Shipment) or shipment.session is None:
        raise GraftError("a worker could not set up the repository; see its log")
    session = shipment.session
    with session.bench() as (site, worktrees, collector):
        query = site.config.queries[name]
        try:
            outcomes = list(sweep.outcomes(site, query, batches, worktrees, session.stop))
        except Interrupted:
            raise GraftError("the sweep was cancelled") from None
        stored = (
            site.cache.read(site.cache.path(each.name, commit))
            for commit, _ in outcomes
            for each in sweep.with_parts(site, query)
        )
        warnings, collector.warnings = collector.warnings, []
        return Delivery(outcomes, list(filter(None, stored)), warnings)

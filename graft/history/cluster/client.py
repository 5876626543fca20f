"""Run a sweep's misses on a Dask cluster. Only this module and `worker` import Dask."""

import contextlib
import logging
import os
import pkgutil
import stat
import threading
import time
import warnings
from collections.abc import Iterator
from typing import Any

import distributed
from distributed.comm.addressing import get_address_host_port
from distributed.comm.core import CommClosedError

from graft import __version__
from graft.config import Query
from graft.errors import GraftError, QueryFailed
from graft.git import bundle
from graft.history import sweep
from graft.history.cluster import worker
from graft.history.sweep import Batch, Report, Runner
from graft.query.project import Site
from graft.sharing import importing
from graft.system import files, threads
from graft.system.signals import shielded

_CONNECT_SECONDS = 5
_WITHOUT_WORKERS_SECONDS = 30
_TASK_SECONDS = 0.5  # quick commits go in runs of about this long; slow ones, singly


def on(address: str) -> Runner:
    try:
        get_address_host_port(address)
    except (ValueError, NotImplementedError):
        raise GraftError(
            f"'{address}' is not a scheduler's address", "Write it as in tcp://host:8786."
        ) from None

    @contextlib.contextmanager
    def runner(site: Site, query: Query, batches: list[Batch], report: Report) -> Iterator[None]:
        stop, plugin = threading.Event(), f"graft-{os.urandom(8).hex()}"
        with _connected(address) as client:
            _require_same_graft(client, address)
            job = _job(site, query, [commit for batch in batches for commit in batch])
            try:
                with _failing_as(f"cannot send the repository to the workers of {address}"):
                    client.register_plugin(worker.Recall(client.id, plugin), name=plugin)
                    client.register_plugin(worker.Shipment(job), name=plugin)
                with threads.pool(1, stop) as pool:
                    own = site.for_another_thread()
                    work = pool.submit(
                        _Dispatch(client, plugin, own, query, report).run, batches, stop
                    )
                    sweep.report_failure_of(work, report)
                    yield
            finally:
                with shielded(), contextlib.suppress(GraftError), _failing_as(""):
                    if client.status == "running":
                        client.unregister_worker_plugin(plugin)

    return runner


@contextlib.contextmanager
def _failing_as(cause: str) -> Iterator[None]:
    """The boundary to Dask, which passes on whatever went wrong on any machine."""
    try:
        yield
    except GraftError:
        raise
    except (Exception, distributed.CancelledError) as error:  # noqa: BLE001
        raise GraftError(f"{cause}: {str(error) or type(error).__name__}") from None


@contextlib.contextmanager
def _connected(address: str) -> Iterator[Any]:
    logging.disable()  # Dask sets levels for single modules, which then log tracebacks
    warnings.filterwarnings("ignore", module="distributed")
    with _failing_as(f"cannot reach the scheduler at {address}"):
        client = distributed.Client(address, timeout=_CONNECT_SECONDS)
    try:
        yield client
    finally:
        with shielded(), contextlib.suppress(GraftError), _failing_as(""):
            client.close(timeout=_CONNECT_SECONDS)


def _require_same_graft(client: Any, address: str) -> None:
    with _failing_as(f"cannot ask the cluster at {address}"):
        deadline = time.monotonic() + _CONNECT_SECONDS
        while not client.nthreads():
            if time.monotonic() > deadline:
                raise GraftError(
                    f"the scheduler at {address} has no workers",
                    f"Start some with `dask worker {address}`.",
                )
            time.sleep(0.1)
        ask = pkgutil.resolve_name, "graft:__version__"
        workers = client.run(*ask, on_error="return")
        versions = {f"the worker {name}": version for name, version in workers.items()}
        try:
            versions["the scheduler"] = client.run_on_scheduler(*ask)
        except ImportError:
            versions["the scheduler"] = None
    for name, version in versions.items():
        if version != __version__:
            raise worker.mismatch(name, version, __version__)


def _job(site: Site, query: Query, commits: list[str]) -> worker.Job:
    queries = sweep.with_parts(site, query)
    tools = {}
    for path in (path for each in queries for path in each.tools):
        inside = os.path.normpath(os.path.join(site.place, path))
        if inside.startswith(("/", "../", ".git/")):
            raise GraftError(
                f"this sweep cannot run on a cluster: the tool {path} lies outside the checkout",
                "Move it into the repository, or sweep without --scheduler.",
            )
        source = os.path.join(site.directory, path)
        tools[site.place + path] = (
            files.read(source, 1 << 30),
            stat.S_IMODE(os.stat(source).st_mode),
        )
    variables = {name: os.environ.get(name) for each in queries for name in each.cache_env}
    schemas = {each.name: site.schema(each) for each in queries}
    config = site.config._replace(queries={each.name: each for each in queries}, checks={})
    pack = bundle.pack(site.repository, commits)
    return worker.Job(__version__, pack, config, site.place, variables, tools, schemas)


class _Dispatch:
    """Keeps each worker just busy, in the order of history, and lands what comes back."""

    def __init__(self, client: Any, plugin: str, site: Site, query: Query, report: Report) -> None:
        self._client, self._plugin, self._report = client, plugin, report
        self._site, self._query = site, query
        self._running: dict[Any, tuple[list[Batch], float]] = {}
        self._size = 1

    def run(self, batches: list[Batch], stop: threading.Event) -> None:
        client, sent, staffed = self._client, 0, time.monotonic()
        with _failing_as("the cluster failed"):
            try:
                while (sent < len(batches) or self._running) and not stop.is_set():
                    if slots := sum(client.nthreads().values()):
                        staffed = time.monotonic()
                    elif time.monotonic() - staffed > _WITHOUT_WORKERS_SECONDS:
                        raise GraftError("the cluster has lost all its workers")
                    while sent < len(batches) and len(self._running) < max(slots, 1):
                        self._submit(run := batches[sent : sent + self._size])
                        sent += len(run)
                    with contextlib.suppress(TimeoutError):
                        distributed.wait(list(self._running), 0.2, "FIRST_COMPLETED")
                    for future in [each for each in self._running if each.done()]:
                        self._land(future, *self._running.pop(future))
            except (Exception, distributed.CancelledError) as error:
                if client.status != "running" or isinstance(error, CommClosedError):
                    raise GraftError(
                        "lost the scheduler in mid-sweep",
                        "The results so far are cached: sweep again to go on.",
                    ) from None
                raise
            finally:
                if self._running and client.status == "running":
                    client.cancel(list(self._running))

    def _submit(self, run: list[Batch]) -> None:
        future = self._client.submit(worker.run, self._plugin, self._query.name, run, pure=False)
        self._running[future] = run, time.monotonic()

    def _land(self, future: Any, run: list[Batch], began: float) -> None:
        try:
            delivery: worker.Delivery = future.result(timeout=_WITHOUT_WORKERS_SECONDS)
        except distributed.KilledWorker:
            for commit in (commit for batch in run for commit in batch):
                self._report(commit, QueryFailed("every worker that tried this commit died"))
            return
        quick = time.monotonic() - began < _TASK_SECONDS
        self._size = min(2 * len(run), 32) if quick else max(len(run) // 2, 1)
        for warning in delivery.warnings:
            self._site.listener.warn(warning)
        for result in delivery.stored:
            query = self._site.config.queries[result.metadata["query_name"]]
            importing.adopt(self._site, query, result, comparable=True)
        for commit, outcome in delivery.outcomes:
            self._report(commit, outcome)

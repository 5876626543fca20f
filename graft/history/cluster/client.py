"""Send a sweep's misses to a Dask cluster, and import the results that come back."""

import contextlib
import os
import pkgutil
import stat
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import distributed
from distributed.comm.addressing import get_address_host_port
from distributed.comm.core import CommClosedError

from graft import __version__
from graft.config import Query
from graft.errors import GraftError, QueryFailed
from graft.git import bundle
from graft.history import sweep
from graft.history.cluster import worker
from graft.history.sweep import Batch, Deliver, Runner
from graft.query.per_file.workers import Workers
from graft.query.project import Project
from graft.sharing import importing
from graft.system import threads
from graft.system.signals import shielded

_DASK_FAILURES = (Exception, distributed.CancelledError)
_CONNECT_SECONDS = 5
_WITHOUT_WORKERS_SECONDS = 30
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

    def for_files(
        self, project: Project, query: Query, commits: list[str]
    ) -> AbstractContextManager[Workers]:
        return sweep.LocalRunner(1).for_files(project, query, commits)


@contextlib.contextmanager
def _run(
    address: str, project: Project, query: Query, batches: list[Batch], deliver: Deliver
) -> Iterator[None]:
    if recorded := sweep.recorded_parts(project, query):
        raise GraftError(
            f"this sweep cannot run on a cluster: workers have no records of '{recorded[0].name}'",
            f"Sweep the other parts of '{query.name}' there, and then it without --scheduler.",
        )
    stop, plugin = threading.Event(), f"graft-{os.urandom(8).hex()}"
    with _failing_as(f"cannot reach the scheduler at {address}"):
        client = distributed.Client(address, timeout=_CONNECT_SECONDS)
    try:
        _require_same_graft(client, address)
        job = _job(project, query, [commit for batch in batches for commit in batch])
        try:
            with _failing_as(f"cannot send the repository to the workers of {address}"):
                client.register_plugin(worker.Cleanup(client.id, plugin), name=plugin)
                client.register_plugin(worker.JobPlugin(job), name=plugin)
            with threads.pool(1, stop) as pool:
                dispatch = _Dispatch(client, plugin, project.for_another_thread(), query, deliver)
                pool.submit(sweep.run_in_thread, deliver, dispatch.run, batches, stop)
                yield
        finally:
            with shielded(), contextlib.suppress(*_DASK_FAILURES):
                if client.status == "running":
                    client.unregister_worker_plugin(plugin)
    finally:
        with shielded(), contextlib.suppress(*_DASK_FAILURES):
            client.close(timeout=_CONNECT_SECONDS)


@contextlib.contextmanager
def _failing_as(cause: str) -> Iterator[None]:
    """Turn whatever Dask raises, which may come from any machine, into a GraftError."""
    try:
        yield
    except GraftError:
        raise
    except _DASK_FAILURES as error:
        raise GraftError(f"{cause}: {str(error) or type(error).__name__}") from None


def _require_same_graft(client: Any, address: str) -> None:
    with _failing_as(f"cannot ask the cluster at {address}"):
        deadline = time.monotonic() + _CONNECT_SECONDS
        while not client.nthreads():
            if time.monotonic() > deadline:
                remedy = f"Start some with `dask worker {address}`."
                raise GraftError(f"the scheduler at {address} has no workers", remedy)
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


def _job(project: Project, query: Query, commits: list[str]) -> worker.Job:
    queries = project.with_parts(query)
    tools = {}
    for user, path in ((each, path) for each in queries for path in each.tools):
        inside = os.path.normpath(os.path.join(project.prefix, path))
        if inside.startswith(("/", "../", ".git/")):
            raise GraftError(
                f"this sweep cannot run on a cluster: the tool {path} lies outside the checkout",
                "Move it into the repository, or sweep without --scheduler.",
            )
        mode = stat.S_IMODE(os.stat(os.path.join(project.definitions.directory, path)).st_mode)
        tools[project.prefix + path] = project.definitions.read_tool(user, path), mode
    variables = {name: os.environ.get(name) for each in queries for name in each.cache_env}
    schemas = {each.name: project.definitions.schema(each) for each in queries}
    config = project.config._replace(queries={each.name: each for each in queries}, checks={})
    packed = bundle.create(project.repository, commits)
    prefix, checkout = project.prefix, project.definitions.checkout
    return worker.Job(__version__, packed, config, prefix, variables, tools, schemas, checkout)


class _Dispatch:
    """Gives each idle worker the next batches, in the order of history, and collects results."""

    def __init__(
        self, client: Any, plugin: str, project: Project, query: Query, deliver: Deliver
    ) -> None:
        self._client, self._plugin, self._deliver = client, plugin, deliver
        self._project, self._query = project, query
        self._running: dict[Any, tuple[list[Batch], float]] = {}
        self._size = 1

    def run(self, batches: list[Batch], stop: threading.Event) -> None:
        client, sent, had_workers = self._client, 0, time.monotonic()
        with _failing_as("the cluster failed"):
            try:
                while (sent < len(batches) or self._running) and not stop.is_set():
                    if slots := sum(client.nthreads().values()):
                        had_workers = time.monotonic()
                    elif time.monotonic() - had_workers > _WITHOUT_WORKERS_SECONDS:
                        raise GraftError("the cluster has lost all its workers")
                    while sent < len(batches) and len(self._running) < max(slots, 1):
                        run = batches[sent : sent + self._size]
                        task = worker.run, self._plugin, self._query.name, run
                        self._running[client.submit(*task, pure=False)] = run, time.monotonic()
                        sent += len(run)
                    with contextlib.suppress(TimeoutError):
                        distributed.wait(list(self._running), 0.2, "FIRST_COMPLETED")
                    for future in [each for each in self._running if each.done()]:
                        self._collect(future, *self._running.pop(future))
            except _DASK_FAILURES as error:
                if client.status != "running" or isinstance(error, CommClosedError):
                    remedy = "The results so far are cached: sweep again to go on."
                    raise GraftError("lost the scheduler in mid-sweep", remedy) from None
                raise
            finally:
                if self._running and client.status == "running":
                    client.cancel(list(self._running))

    def _collect(self, future: Any, run: list[Batch], began: float) -> None:
        try:
            delivery: worker.Delivery = future.result(timeout=_WITHOUT_WORKERS_SECONDS)
        except distributed.KilledWorker:
            for commit in (commit for batch in run for commit in batch):
                self._deliver(commit, QueryFailed("every worker that tried this commit died"))
            return
        quick = time.monotonic() - began < _TASK_SECONDS
        self._size = min(2 * len(run), 32) if quick else max(len(run) // 2, 1)
        for warning in delivery.warnings:
            self._project.reporter.warn(warning)
        for result in delivery.stored:
            query = self._project.config.queries[result.metadata.query_name]
            importing.import_result(self._project, query, result, isolated=True)
        for commit, outcome in delivery.outcomes:
            self._deliver(commit, outcome)

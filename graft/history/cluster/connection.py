"""Connect to a Dask cluster, send it the repository, and keep its workers supplied with tasks."""

import contextlib
import os
import pkgutil
import stat
import threading
import time
from collections.abc import Generator, Iterator
from typing import Any, NamedTuple

import distributed
from distributed.comm.core import CommClosedError

from graft import __version__
from graft.config import Query
from graft.errors import GraftError
from graft.git import settings
from graft.git.remote import bundle
from graft.history.cluster import worker
from graft.query.command import shared_runs
from graft.query.project import Project
from graft.system.signals import shielded

_DASK_FAILURES = (Exception, distributed.CancelledError)
_CONNECT_SECONDS = 5
_WITHOUT_WORKERS_SECONDS = 30

Task = tuple[Any, ...]  # a function of worker.py, and its arguments after the plugin's name


class Finished(NamedTuple):
    task: Task
    result: Any  # None if every worker that tried the task died
    seconds: float


class Connection(NamedTuple):
    client: Any
    plugin: str

    def run(
        self, tasks: Iterator[Task], stop: threading.Event | None = None
    ) -> Generator[Finished, None, None]:
        """Give each idle worker the next task, and yield the tasks as they finish."""
        client, had_workers = self.client, time.monotonic()
        running: dict[Any, tuple[Task, float]] = {}
        with _failing_as("the cluster failed"):
            try:
                while not (stop and stop.is_set()):
                    if slots := sum(client.nthreads().values()):
                        had_workers = time.monotonic()
                    elif time.monotonic() - had_workers > _WITHOUT_WORKERS_SECONDS:
                        raise GraftError("the cluster has lost all its workers")
                    while len(running) < max(slots, 1) and (task := next(tasks, None)):
                        future = client.submit(task[0], self.plugin, *task[1:], pure=False)
                        running[future] = task, time.monotonic()
                    if not running:
                        return
                    with contextlib.suppress(TimeoutError):
                        distributed.wait(list(running), 0.2, "FIRST_COMPLETED")
                    for future in [each for each in running if each.done()]:
                        task, began = running.pop(future)
                        yield Finished(task, _result(future), time.monotonic() - began)
            except _DASK_FAILURES as error:
                if client.status != "running" or isinstance(error, CommClosedError):
                    remedy = "The results so far are cached: sweep again to go on."
                    raise GraftError("lost the scheduler in mid-sweep", remedy) from None
                raise
            finally:
                if running and client.status == "running":
                    client.cancel(list(running))


def _result(future: Any) -> Any:
    with contextlib.suppress(distributed.KilledWorker):
        return future.result(timeout=_WITHOUT_WORKERS_SECONDS)
    return None


@contextlib.contextmanager
def connect(
    address: str, project: Project, query: Query, commits: list[str]
) -> Iterator[Connection]:
    """Give the workers all that a query needs at these commits, and take it away afterwards."""
    plugin = f"graft-{os.urandom(8).hex()}"
    with _failing_as(f"cannot reach the scheduler at {address}"):
        client = distributed.Client(address, timeout=_CONNECT_SECONDS)
    try:
        _require_same_graft(client, address)
        job = _job(project, query, commits)
        try:
            with _failing_as(f"cannot send the repository to the workers of {address}"):
                client.register_plugin(worker.Cleanup(client.id, plugin), name=plugin)
                client.register_plugin(worker.JobPlugin(job), name=plugin)
            yield Connection(client, plugin)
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
    # Those with the same command tell which of its reports are not the query's own.
    alike = [it for each in queries for it in shared_runs.with_same_command(project.config, each)]
    config = project.config._replace(queries={it.name: it for it in queries + alike}, checks={})
    checks_out = any(each.run for each in queries)
    packed = bundle.create(project.repository, commits, with_submodules=checks_out)
    prefix, checkout = project.prefix, project.definitions.checkout
    attributes = settings.outer_attributes(project.repository)
    return worker.Job(
        __version__, packed, config, prefix, variables, tools, schemas, checkout, attributes
    )

"""Run batches on a Dask worker, in a private copy of the repository."""

import asyncio
import contextlib
import os
import queue
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

from distributed import SchedulerPlugin, WorkerPlugin, get_worker

from graft import __version__
from graft.cache.entry import Result
from graft.cache.store import Cache
from graft.config import Config
from graft.errors import GraftError, Interrupted
from graft.git.checkout.scratch import Scratch
from graft.git.checkout.temporary import Worktrees
from graft.git.remote import bundle
from graft.git.status.scan import Scanner
from graft.history import sweep
from graft.history.sweep import Batch, Outcome
from graft.per_file.measurers.base import Values
from graft.per_file.measurers.each.measurer import EachMeasurer
from graft.per_file.measurers.each.runner import BatchRunner
from graft.per_file.versions import FileVersion
from graft.query.command.each import EachTool
from graft.query.definitions import Definitions
from graft.query.project import Project
from graft.system import files
from graft.system.reporter import Reporter


class Job(NamedTuple):
    """All that a worker needs to give the answers that the caller's machine would."""

    version: str
    bundle: bundle.Bundle
    config: Config
    prefix: str
    variables: dict[str, str | None]
    tools: dict[str, tuple[bytes, int]]  # path from the root -> content and mode
    schemas: dict[str, bytes | None]
    checkout: str  # the caller's root
    attributes: bytes  # the caller's `outer_attributes`, which are part of a definition


class Delivery(NamedTuple):
    outcomes: list[tuple[str, Outcome]]
    stored: list[Result]  # parts before what is composed of them
    warnings: list[str]


class _Collector(Reporter):
    def __init__(self) -> None:
        self.warnings: list[str] = []

    def warn(self, message: str) -> None:
        self.warnings.append(message)

    def take(self) -> list[str]:
        warnings, self.warnings = self.warnings, []
        return warnings


class _Session:
    """A job's copy of the repository on one worker, which its tasks share."""

    def __init__(self, job: Job) -> None:
        self.job, self.stop = job, threading.Event()
        with contextlib.ExitStack() as cleanup:
            self.directory = cleanup.enter_context(Scratch(None))
            self.repository = bundle.unpack(job.bundle, f"{self.directory}/repository")
            os.makedirs(f"{self.repository.root}/{job.prefix}", exist_ok=True)
            for path, (content, mode) in job.tools.items():
                full = f"{self.repository.root}/{path}"
                os.makedirs(os.path.dirname(full), exist_ok=True)  # also those before a ".."
                with files.replacing(os.path.normpath(full), mode=mode) as file:
                    file.write(content)
            self._cleanup = cleanup.pop_all()  # it is set up, so leave that to `close`
        self._idle: queue.SimpleQueue[tuple[Project, _Collector]] = queue.SimpleQueue()
        self._busy, self._changed = 0, threading.Condition()
        self._runners: dict[int, BatchRunner] = {}  # by the id of a project

    @contextlib.contextmanager
    def borrow_project(self) -> Iterator[tuple[Project, _Collector]]:
        """Lend a task a project of its own. The next task reuses it, worktree included."""
        with self._changed:
            if self.stop.is_set():
                raise GraftError("the sweep was cancelled")
            self._busy += 1
        try:
            try:
                borrowed = self._idle.get_nowait()
            except queue.Empty:
                borrowed = self._new_project(collector := _Collector()), collector
            yield borrowed
            self._idle.put(borrowed)
        except Interrupted:
            raise GraftError("the sweep was cancelled") from None
        finally:
            with self._changed:
                self._busy -= 1
                self._changed.notify_all()

    def batch_runner(self, project: Project, name: str) -> BatchRunner:
        """Return the runner that goes with a borrowed project. It remembers which files work."""
        if id(project) not in self._runners:
            query = project.config.queries[name]
            tool = EachTool(project, query)
            measurer = EachMeasurer(project.repository, query, project.prefix, tool)
            self._runners[id(project)] = measurer.runner(self.stop)
        return self._runners[id(project)]

    def _new_project(self, reporter: Reporter) -> Project:
        job, repository = self.job, self.repository.reopen()
        definitions = Definitions(
            repository,
            job.prefix,
            reporter,
            job.variables,
            job.schemas,
            job.checkout,
            job.attributes,
        )
        cache = Cache(self.directory, "", job.prefix, "cache", reporter)
        worktrees = Worktrees(repository, self.directory)
        return Project(
            repository, job.config, job.prefix, definitions, cache, worktrees, Scanner(), reporter
        )

    def close(self) -> None:
        with self._changed:
            self.stop.set()
            self._changed.wait_for(lambda: not self._busy)
        while not self._idle.empty():
            self._idle.get()[0].worktrees.close()
        for runner in self._runners.values():
            runner.close()
        self._cleanup.close()


class JobPlugin(WorkerPlugin):
    """Carries a job to the workers. Dask sends a plugin once to each, even if it joins later."""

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


class Cleanup(SchedulerPlugin):
    """Runs on the scheduler, and removes a job from the workers if its client disconnects."""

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


def run(plugin: str, name: str, batches: list[Batch], sums: list[Result]) -> Delivery:
    """Answer a query at some commits. `sums` are the results of its per-file parts there."""
    with (session := _session(plugin)).borrow_project() as (project, collector):
        query = project.config.queries[name]
        for result in sums:
            project.cache.write(result.metadata.query_name, result.metadata.commit_hash, result)
        outcomes = list(sweep.run_batches(project, query, batches, session.stop))
        stored = (
            project.cache.read(each.name, commit)
            for commit, _ in outcomes
            for each in project.with_parts(query)
            if not each.per_file
        )
        return Delivery(outcomes, list(filter(None, stored)), collector.take())


def measure(plugin: str, name: str, batch: list[FileVersion]) -> tuple[Values, list[str]]:
    """Return the values of a batch of files, and any warnings."""
    with (session := _session(plugin)).borrow_project() as (project, collector):
        return session.batch_runner(project, name).measure(batch), collector.take()


def _session(plugin: str) -> _Session:
    carrier = get_worker().plugins.get(plugin)
    if isinstance(carrier, JobPlugin) and carrier.job.version != __version__:  # it joined late
        raise mismatch(f"the worker {get_worker().address}", __version__, carrier.job.version)
    if not isinstance(carrier, JobPlugin) or carrier.session is None:
        raise GraftError("a worker could not set up the repository; see its log")
    return carrier.session

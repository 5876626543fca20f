"""Answer a per-file query about one commit, the working tree or what is staged."""

import contextlib
import os
import threading
from collections.abc import Collection, Iterator
from typing import NamedTuple

from graft.cache.entry import WORKTREE
from graft.config import Query
from graft.fastpath import signature
from graft.git.drafts import Drafts
from graft.git.repository import Repository
from graft.query.execute import Doubt, Run
from graft.query.per_file import carrying
from graft.query.per_file.measurer import Values
from graft.query.per_file.shaping import Shaper
from graft.query.per_file.stored import Stored
from graft.query.per_file.tally import GroupOf, Tally
from graft.query.per_file.values import FileValues
from graft.query.per_file.versions import File, Versions
from graft.query.per_file.workers import OneWorker, make_worker
from graft.query.project import Project
from graft.query.subject import Request


class Measured(NamedTuple):
    tally: Tally
    cached: bool  # no file had to be measured
    disturbed: bool = False  # a file of the working tree changed while it was being read


class How(NamedTuple):
    cached_only: bool = False
    refresh: bool = False
    stop: threading.Event | None = None
    group_of: GroupOf | None = None


def run(project: Project, request: Request, how: How) -> Run:
    """Add up the values of a request's files, measuring those that have none."""
    query, subject = request.query, request.subject
    if not (subject.scan or subject.staged or how.refresh):
        data, cached = carrying.add_up(
            project, query, request.key.definition.digest, subject.commit, how.cached_only, how.stop
        )
        return Run(data, False, WORKTREE, cached=cached)
    measured = measure(project, request, how)
    done = Run(data_of(project, query, measured), False, WORKTREE, cached=measured.cached)
    if not measured.disturbed:
        return done
    project.reporter.warn(f"the result of '{query.name}' is not cached: a file changed meanwhile")
    return done._replace(doubt=Doubt.CHANGED)


def data_of(project: Project, query: Query, measured: Measured, grouped: bool = False) -> bytes:
    """Return the query's data, for each group too if `grouped`. Raises if a file has no value."""
    tally = measured.tally
    return Shaper(project, query).data(tally, sorted(tally.groups) if grouped else None)


def measure(project: Project, request: Request, how: How) -> Measured:
    """Return the values of all the files of a request's subject."""
    query, subject = request.query, request.subject
    if subject.scan and subject.scan.error:
        raise subject.scan.error
    if not (subject.scan and request.changes):
        commit = subject.staged or subject.commit
        return at_commit(project, project.repository, query, commit, how, bool(subject.staged))
    paths, signatures = {change.path for change in request.changes}, subject.scan.signatures
    with contextlib.closing(Drafts(repository := project.repository.reopen())) as drafts:
        draft = drafts.of_working_tree(subject.scan, paths, verbatim=bool(query.each))
        disturbed = any(
            _signature(f"{repository.root}/{path}") != signatures[path]
            for path in paths & signatures.keys()
        )
        verbatim = paths if query.each else ()
        measured = at_commit(project, repository, query, draft, how, True, verbatim)
        return measured._replace(disturbed=disturbed)


def at_commit(
    project: Project,
    repository: Repository,
    query: Query,
    commit: str,
    how: How,
    is_draft: bool = False,
    verbatim: Collection[str] = (),
) -> Measured:
    """Return the values of all the files of a commit, which may be a draft in `repository`."""
    versions = Versions(repository, query, project.prefix, verbatim)
    with (
        contextlib.closing(Stored(project, query, is_draft)) as stored,
        contextlib.closing(make_worker(project, repository, query, how.stop, versions)) as worker,
    ):

        def measure(files: list[File]) -> Iterator[Values]:
            return OneWorker(worker).measure(worker.batches(files))

        values = FileValues(query, stored, None if how.cached_only else measure, how.refresh)
        step, tally = worker.versions.step(None, commit), Tally(query, how.group_of)
        values.request(File(path, version, commit) for path, version in step.items())
        return Measured(tally, values.apply(step, tally))


def _signature(path: str) -> object:
    with contextlib.suppress(OSError):
        return signature(os.lstat(path))
    return None

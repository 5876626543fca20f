"""Where a query's data comes from on a miss: its command, the values of its files, or a record."""

import contextlib
import threading
from collections.abc import Callable
from typing import NamedTuple

from graft.cache.entry import WORKTREE
from graft.config import Query
from graft.errors import NotCached
from graft.query import explain_miss, shaping
from graft.query.project import Project
from graft.query.results import Run
from graft.query.subject import Request


class Options(NamedTuple):
    refresh: bool = False
    cached_only: bool = False
    require_clean: bool = False  # refuse to use a temporary worktree while there are edits
    stop: threading.Event | None = None
    in_sweep: bool = False  # one commit of many


class Source:
    """The source of a query that runs a command, or only composes others."""

    def __init__(self, project: Project, options: Options) -> None:
        self.project, self.options = project, options

    @property
    def may_measure(self) -> bool:
        return not self.options.cached_only

    @property
    def is_worth_storing(self) -> bool:
        return True

    def recall(self, request: Request) -> Run:
        """Answer without measuring anything, or raise NotCached."""
        raise explain_miss.not_cached(self.project, request)

    def prepare(self, request: Request) -> Callable[[], Run]:
        """Return what measures a request. A refusal raises here, before anything is dropped."""
        from graft.query.command import worktree
        from graft.query.command.shell import Shell, parts_as_json
        from graft.query.in_place import run as in_place

        project, query = self.project, request.query
        shell = Shell(project, request, self.options.stop)
        tree = query.run and in_place.tree_for(project, request, self.options.require_clean)

        def measure() -> Run:
            if not query.run:
                done = Run(parts_as_json(request, project.definitions.checkout), False, WORKTREE)
            else:
                done = in_place.run(shell, tree) if tree else worktree.run(shell)
            schema = project.definitions.schema(query)
            return done._replace(data=shaping.finish(query, schema, done.data))

        return measure


class _Files(Source):
    @property
    def is_worth_storing(self) -> bool:
        return not self.options.in_sweep  # a sum is quickly added up again

    def recall(self, request: Request) -> Run:
        with contextlib.suppress(NotCached):
            return self.prepare(request)()
        return super().recall(request)

    def prepare(self, request: Request) -> Callable[[], Run]:
        from graft.per_file.measurers.base import Workers
        from graft.query import file_queries, verify

        project, query, options = self.project, request.query, self.options
        workers = Workers(stop=options.stop) if self.may_measure else None

        def measure() -> Run:
            is_first_use = self.may_measure and verify.is_due(project, query)
            tally = file_queries.tally_of(project, request, workers, options.refresh)
            if is_first_use:
                verify.first_use(project, request, tally)
            return file_queries.run_of(project, query, tally)

        return measure


class _Records(Source):
    @property
    def may_measure(self) -> bool:
        return False

    def recall(self, request: Request) -> Run:
        raise explain_miss.unmeasured(self.project, request)


def of(project: Project, query: Query, options: Options) -> Source:
    kind = _Records if query.recorded else _Files if query.per_file else Source
    return kind(project, options)

"""Answer queries about one subject: look each up, and on a miss run it and store its result."""

import contextlib
import threading
from dataclasses import replace
from typing import NamedTuple

from graft.cache import checkout_path, locking
from graft.cache.entry import Result
from graft.cache.keys import PROVISIONAL, fingerprints
from graft.config import Query
from graft.errors import GraftError, NotCached, RepositoryError
from graft.fastpath import dependencies
from graft.git.status.changes import Kind
from graft.git.status.scan import Scan
from graft.query import execute, explain_miss, invalidation, lookup, results
from graft.query.execute import Doubt, Run
from graft.query.in_place.dirty_tree import RelevantChanges
from graft.query.project import Project
from graft.query.subject import Request, Subject, find_staged, find_subject, make_request
from graft.system import text


class Options(NamedTuple):
    refresh: bool = False
    cached_only: bool = False
    require_clean: bool = False  # refuse to use a temporary worktree while there are edits
    stop: threading.Event | None = None
    in_sweep: bool = False  # one commit of many, whose per-file sums are not worth an entry each


USUAL, CACHED_ONLY = Options(), Options(cached_only=True)


def answer(project: Project, name: str, revision: str | None, options: Options = USUAL) -> Result:
    """Answer one query about a revision or, without one, about the working tree."""
    query = project.config.query(name)
    subject = find_subject(project, revision, accepts_provisional=True)
    return Evaluation(project, subject, options).answer(query)


def answer_staged(project: Project, name: str, options: Options = USUAL) -> Result:
    """Answer one query about what `git commit` would record."""
    query = project.config.query(name)
    return Evaluation(project, find_staged(project), options).answer(query)


def cached(project: Project, revision: str | None) -> dict[str, Result]:
    """Return the result of each query that has a valid one in the cache."""
    subject = find_subject(project, revision, accepts_provisional=True)
    evaluation, found = Evaluation(project, subject, CACHED_ONLY), {}
    for query in project.config.queries.values():
        with contextlib.suppress(GraftError):
            found[query.name] = evaluation.answer(query)
    return found


class Evaluation:
    """Answers each query once, however many others compose it."""

    def __init__(self, project: Project, subject: Subject, options: Options = USUAL) -> None:
        self._project, self._subject, self._options = project, subject, options
        self._scan: Scan | None = subject.scan  # the latest; a run in place may leave files
        self._results: dict[str, Result] = {}  # as they are stored, without the checkout's path
        self._doubts: dict[str, Doubt] = {}  # of the results that were not stored
        self._asked: list[Query] = []

    @property
    def cached_only(self) -> bool:
        return self._options.cached_only

    def answer(self, query: Query) -> Result:
        self._asked.append(query)
        return checkout_path.restore_root(self._result(query), self._project.definitions.checkout)

    def _result(self, query: Query) -> Result:
        if query.name not in self._results:
            if query.compose and not self._options.cached_only:
                self._project.definitions.validate(query)  # before its parts take their time
            request = self.request(query)
            if (refresh := self._options.refresh) and query.recorded:
                self._project.reporter.note(f"'{query.name}' has no command, so its record stays")
                refresh = False
            result = None if refresh else self._lookup(request)
            self._results[query.name] = result or self._compute(request)
        return self._results[query.name]

    def request(self, query: Query) -> Request:
        """Answer the query's parts, and return its request about the tree as they left it."""
        parts = {name: self._result(self._project.config.queries[name]) for name in query.compose}
        subject = self._subject
        if subject.scan and self._scan:
            subject = subject._replace(commit=self._scan.commit, scan=self._scan)
        return make_request(self._project, query, subject, parts)

    def _lookup(self, request: Request) -> Result | None:
        if self._doubts and not self._doubts.keys().isdisjoint(request.parts):
            return None
        result = lookup.lookup(self._project, request)
        if result and (request.changes or result.metadata.incomplete):
            results.warn_if_incomplete(self._project, request, result)
        return result

    def _compute(self, request: Request) -> Result:
        project, options, query = self._project, self._options, request.query
        if project.reporter.verbose:
            refresh = options.refresh and not query.recorded
            why = "--refresh was given" if refresh else explain_miss.why(project, request)
            project.reporter.explain(f"{query.name}: miss: {why}")
        if query.recorded:
            raise explain_miss.unmeasured(project, request)
        if options.cached_only and query.per_file:
            with contextlib.suppress(NotCached):
                return results.of_run(project, request, self._add_up(request), self._asked)
        if options.cached_only:
            raise explain_miss.not_cached(project, request)
        dependencies.mark_uncacheable()  # only a hit leaves a receipt
        project.definitions.validate(query)
        project.definitions.warn_of_unused_patterns(query, wildcards=False)  # may be optional files
        in_place = self._tree_to_run_in(request)
        with locking.computing(
            project.cache, request.key, project.reporter, options.stop
        ) as waited:
            if waited and in_place:  # the other run may have left files
                self._scan = project.scanner.scan(project.repository)
                in_place = self._tree_to_run_in(request := self.request(query))
            if options.refresh:
                names = [name for _, name, _ in lookup.candidates(request)]
                invalidation.drop_for_refresh(project, request.key, names)
            elif result := self._lookup(request):
                return result
            with project.reporter.busy(f"running {query.name}"):
                if query.per_file:
                    run = self._add_up(request)
                else:
                    run = execute.run(project, request, in_place, options.stop)
            self._scan = run.after.scan if run.after else self._scan
            return self._store(request, run)

    def _add_up(self, request: Request) -> Run:
        from graft.query.per_file import one_subject

        refresh, cached_only, _, stop, _ = self._options
        return one_subject.run(self._project, request, one_subject.How(cached_only, refresh, stop))

    def _tree_to_run_in(self, request: Request) -> RelevantChanges | None:
        """Return the user's working tree if the command may run there, in place."""
        project, subject, require_clean = (
            self._project,
            request.subject,
            self._options.require_clean,
        )
        if subject.isolated or project.repository.root is None or not request.query.run:
            return None
        if subject.scan:
            return request.tree
        try:
            if not require_clean and project.repository.resolve("HEAD") != subject.commit:
                return None
            scan = self._scan = self._scan or project.scanner.scan(project.repository)
        except RepositoryError:  # HEAD is a branch that has no commit yet
            return None
        at_head = scan.commit == subject.commit and not scan.error
        if at_head:
            tree = RelevantChanges(project, request.query, scan, request.key.definition.digest)
            if not tree.counted:
                return tree
        if require_clean and (edited := scan.paths(Kind.STAGED, Kind.EDITED)):
            raise GraftError(
                f"the working tree has uncommitted changes: {text.brief_list(edited)}",
                "Please commit or stash them first, or pass --allow-dirty.",
            )
        return None

    def _store(self, request: Request, run: Run) -> Result:
        """Return a run's result, and store it unless it or one of its parts is in doubt."""
        project, query, key, doubt = self._project, request.query, request.key, run.doubt
        for name in request.parts:
            doubt |= self._doubts.get(name, Doubt.NONE)
        if project.definitions.resolve(query, request.parts) != key.definition:
            project.reporter.warn(f"the result is not cached: a tool of '{query.name}' changed")
            doubt |= Doubt.CHANGED
        if run.provisional and run.after:  # it may answer only for the tree as the run left it
            key = replace(key, differences=[*fingerprints(run.after.counted), PROVISIONAL])
        result = results.of_run(
            project, request._replace(key=key), run._replace(doubt=doubt), self._asked
        )
        results.warn_if_incomplete(self._project, request, result)
        if doubt:
            self._doubts[query.name] = doubt
        elif query.ttl != 0 and not (query.per_file and self._options.in_sweep):
            names = filter(None, (key.content_name, key.name))
            if all(project.cache.write(query.name, name, result) for name in names):
                explain_miss.remember_run(project, request, result)
        return result

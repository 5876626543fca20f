"""Answer per-file queries at a history's commits, from stored sums or else from one sweep."""

import contextlib
from collections.abc import Generator, Mapping, Sequence

from graft.config import Query
from graft.errors import GraftError, NotCached, QueryFailed, RepositoryError
from graft.git.commits import Commit
from graft.history.sweep import Runner
from graft.per_file.measurers.base import Workers
from graft.per_file.sweep import FileQuery, Sweep
from graft.per_file.tally import GroupOf
from graft.per_file.track import Route
from graft.query import file_queries, verify
from graft.query.groups.sums import Shaper
from graft.query.project import Project
from graft.query.subject import Subject, make_request


class FileSweep:
    """`grouped` says of each query, by name, whether its groups will be asked for."""

    def __init__(
        self,
        project: Project,
        grouped: Mapping[str, bool],
        commits: Sequence[Commit],
        runner: Runner | None,
        refresh: bool,
    ) -> None:
        self._project, self._commits = project, commits
        self._sums: dict[str, dict[str, bytes]] = {}  # by query and commit
        self._opened, routes = {}, {}
        queries = [project.config.queries[name] for name in grouped]
        workers = runner.for_files(project, queries) if runner else None
        for query in queries:
            project.definitions.validate(query)
            opened = self._opened[query.name] = file_queries.open_query(project, query)
            if workers and not workers.cluster and verify.is_due(project, query):
                _verify_at(project, opened, commits[-1].id, workers)
            ids = () if grouped[query.name] or refresh else (commit.id for commit in commits)
            sums = self._sums[query.name] = opened.store.sums(ids)
            rest = {commit.id: commit.parent for commit in commits if commit.id not in sums}
            routes[opened] = Route(rest, refresh=refresh)
        self._sweep = Sweep(routes, workers, project.reporter)

    def close(self) -> None:
        self._sweep.close()

    def data(
        self, query: Query, group_of: GroupOf | None, summaries: bool
    ) -> Generator[tuple[bytes, bool] | GraftError, None, None]:
        """Yield each commit's data in order, and whether no file had to be measured for it.

        With `group_of`, the data is `{"total": ..., "by": ...}` and names all groups everywhere.
        """
        opened, stored = self._opened[query.name], self._sums[query.name]
        shaper, new = Shaper(self._project, query, summaries), {}
        groups = sorted(set(map(group_of, self._sweep.paths(opened)))) if group_of else None
        tallies = self._sweep.tallies(opened, group_of)
        try:
            for commit in self._commits:
                tally = None if commit.id in stored else next(tallies)
                try:
                    if tally is None:
                        yield shaper.finish(stored[commit.id]), True
                    elif isinstance(tally, RepositoryError):
                        yield tally
                    else:
                        data = shaper.data(tally, groups)
                        new[commit.id] = shaper.latest_sum
                        yield data, tally.cached
                except (QueryFailed, RepositoryError, NotCached) as error:
                    yield error.with_traceback(None)
            next(tallies, None)  # which ends its pool
        finally:
            if not (group_of or opened.measurer.runs_commands):
                opened.store.add_sums(new)


def _verify_at(project: Project, query: FileQuery, commit: str, workers: Workers) -> None:
    request = make_request(project, query.measurer.query, Subject(commit, isolated=True), {})
    with contextlib.suppress(RepositoryError):  # the sweep makes this commit a gap
        verify.first_use(project, request, query.tally_at(commit, workers))

"""Turn a sweep into the rows of a history, one for each commit."""

import contextlib
from collections.abc import Generator
from typing import Any, NamedTuple

from graft.cache.entry import Result
from graft.errors import GraftError, NotCached, RepositoryError
from graft.history import sweep
from graft.history.selection import Selection, select
from graft.query.project import Project
from graft.system import jqlang, jsonio, times, values


class Row(NamedTuple):
    """One commit of a history. It has either `json` (and so `data`) or `error`."""

    commit: str
    date: str
    subject: str
    tags: list[str]
    json: bytes | None
    error: str | None
    cached: bool

    @property
    def data(self) -> Any:
        return None if self.json is None else jsonio.loads(self.json)

    @property
    def incomplete(self) -> bool:
        """Whether the commit's checkout lacked files, such as those of a submodule."""
        return isinstance(self, _IncompleteRow)


class _IncompleteRow(Row):
    """Marks a row as incomplete. A new field of `Row` would break programs that unpack one."""


def history(
    project: Project,
    name: str,
    selection: Selection,
    runner: sweep.Runner | None,
    jq: str | None = None,
) -> Generator[Row, None, None]:
    """Return the rows, oldest first. Bad arguments raise here, before the first row.

    Close the generator if you do not exhaust it. After the last row it raises if no commit had a
    result.
    """
    query = project.config.query(name)
    if jq is not None:
        jqlang.check(jq)
    commits, tags = select(project.repository, selection, project.reporter)

    def rows() -> Generator[Row, None, None]:
        answered = selected = False
        problem: GraftError | None = None
        unreadable: RepositoryError | None = None
        outcomes = sweep.sweep(project, query, [commit.id for commit in commits], runner)
        with contextlib.closing(outcomes):
            for commit, outcome in zip(commits, outcomes, strict=True):
                date, names = times.stamp(commit.time), tags.get(commit.id, [])
                row = Row(commit.id, date, commit.subject, names, None, None, False)
                try:
                    if not isinstance(outcome, Result):
                        raise outcome
                    kind = _IncompleteRow if outcome.metadata.incomplete else Row
                    row = kind(*row[:4], values.jq_value(jq, outcome.json), None, outcome.cached)
                    answered, selected = True, selected or row.json != b"null"
                except GraftError as failure:
                    row = row._replace(error=failure.summary)
                    if problem is None or not isinstance(failure, NotCached):
                        problem = failure
                    if isinstance(failure, RepositoryError) and failure.remedy:
                        unreadable = failure
                yield row
        if isinstance(problem, NotCached) and not answered:
            cause = f"none of these commits has a cached result of '{name}' from a worktree"
            raise NotCached(cause)
        if problem and not answered:
            cause = f"every commit failed; the last: {problem.cause}"
            raise AllFailed(cause, problem.remedy, problem.details)
        if unreadable:
            project.reporter.warn(f"{unreadable.cause}. {unreadable.remedy}")
        if jq is not None and not selected:
            raise selects_nothing(jq, name)

    return rows()


class AllFailed(GraftError):
    """No commit of a sweep gave a result."""


def selects_nothing(jq: str, name: str) -> GraftError:
    return GraftError(
        f"--jq '{jq}' selects nothing at any of these commits",
        f"See what there is with `graft state query {name} --raw`.",
    )

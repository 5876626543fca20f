"""A query's history: one row a commit."""

import contextlib
from collections.abc import Generator
from typing import Any, NamedTuple

from graft.cache.entry import Result
from graft.errors import GraftError, NotCached
from graft.history import sweep
from graft.history.selection import Selection, select
from graft.query.project import Site
from graft.system import jqlang, jsonio, times, values


class Row(NamedTuple):
    """Has either `json` (and so `data`) or `error`."""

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
    """A field would break programs that unpack a row."""


def history(
    site: Site, name: str, selection: Selection, runner: sweep.Runner | None, jq: str | None = None
) -> Generator[Row, None, None]:
    """Oldest first. What is wrong with the request is raised here, before the first row.

    Close the generator if you do not exhaust it. After the last row it raises if no commit gave
    anything.
    """
    query = site.config.query(name)
    if jq is not None:
        jqlang.check(jq)
    commits, tags = select(site.repository, selection, site.listener)

    def rows() -> Generator[Row, None, None]:
        answered = selected = False
        problem: GraftError | None = None
        with contextlib.closing(
            sweep.sweep(site, query, [c.id for c in commits], runner)
        ) as outcomes:
            for commit, outcome in zip(commits, outcomes, strict=True):
                date, names = times.stamp(commit.time), tags.get(commit.id, [])
                row = Row(commit.id, date, commit.subject, names, None, None, False)
                try:
                    row = _filled(row, outcome, jq)
                    answered, selected = True, selected or row.json != b"null"
                except GraftError as failure:
                    row = row._replace(error=failure.summary)
                    if problem is None or not isinstance(failure, NotCached):
                        problem = failure
                yield row
        if isinstance(problem, NotCached) and not answered:
            raise NotCached(
                f"none of these commits has a cached result of '{name}' from a worktree"
            )
        if problem and not answered:
            cause = f"every commit failed; the last: {problem.cause}"
            raise AllFailed(cause, problem.remedy, problem.details)
        if jq is not None and not selected:
            raise selects_nothing(jq, name)

    return rows()


def _filled(row: Row, outcome: sweep.Outcome, jq: str | None) -> Row:
    if not isinstance(outcome, Result):
        raise outcome
    kind = _IncompleteRow if outcome.metadata.get("incomplete") else Row
    return kind(*row[:4], values.jq_value(jq, outcome.json), None, outcome.cached)


class AllFailed(GraftError):
    """No commit of a sweep gave a result."""


def selects_nothing(jq: str, name: str) -> GraftError:
    return GraftError(
        f"--jq '{jq}' selects nothing at any of these commits",
        f"See what there is with `graft state query {name} --raw`.",
    )

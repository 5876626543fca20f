"""A query's history: one row a commit."""

import contextlib
from collections.abc import Generator
from typing import Any, NamedTuple

from graft import jqlang, jsonio, times, values
from graft.errors import GraftError, NotCached
from graft.history import sweep
from graft.history.selection import Selection, select
from graft.state.result import Result
from graft.state.site import Site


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
                data, error, cached = None, None, False
                try:
                    if not isinstance(outcome, Result):
                        raise outcome
                    data, cached = values.filtered(jq, outcome.json), outcome.cached
                    answered, selected = True, selected or data != b"null"
                except GraftError as failure:
                    problem, error = failure, failure.summary
                date, names = times.stamp(commit.time), tags.get(commit.id, [])
                yield Row(commit.id, date, commit.subject, names, data, error, cached)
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


class AllFailed(GraftError):
    """No commit of a sweep gave a result."""


def selects_nothing(jq: str, name: str) -> GraftError:
    return GraftError(
        f"--jq '{jq}' selects nothing at any of these commits",
        f"See what there is with `graft state query {name} --raw`.",
    )

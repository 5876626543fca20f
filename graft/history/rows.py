"""Turn a sweep into the rows of a history, one for each commit."""

import contextlib
import functools
from collections.abc import Collection, Generator
from typing import Any, NamedTuple

from graft.errors import GraftError, NotCached, RepositoryError, Unmeasured
from graft.history import answers, sweep
from graft.history.selection import Selection, select
from graft.parsers import kinds
from graft.query.groups.naming import grouper
from graft.query.groups.reports import require_groupable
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

    @property
    def unmeasured(self) -> bool:
        """Whether nothing failed, but the commit has no record, or no cached result was usable."""
        return isinstance(self, _UnmeasuredRow)


class _IncompleteRow(Row):
    """Marks a row as incomplete. A new field of `Row` would break programs that unpack one."""


class _UnmeasuredRow(Row):
    """Marks a row as unmeasured."""


class _PassedOverRow(_UnmeasuredRow):
    """Marks an unmeasured row whose commit has a result that cannot be compared with others."""


def reason(row: Row) -> str | None:
    """Return a row's error, unless it says no more than that the commit is unmeasured."""
    return None if type(row) is _UnmeasuredRow else row.error


def history(
    project: Project,
    name: str,
    selection: Selection,
    runner: sweep.Runner | None,
    jq: str | None = None,
    summaries: bool = False,
    *,
    by: str | None = None,
    refresh: Collection[str] = (),
) -> Generator[Row, None, None]:
    """Return the rows, oldest first. Bad arguments raise here, before the first row.

    Close the generator if you do not exhaust it. After the last row it raises if no commit had a
    result. With `summaries`, results of a kind lose their details. `jq` applies after the
    grouping `by`. `refresh` names those of the query and its parts that are to run again.
    """
    query = project.config.query(name)
    if jq is not None:
        jqlang.check(jq)
    group_of = None
    if by is not None:
        group_of = grouper(project, by)
        require_groupable(query)
    commits, tags = select(project.repository, selection, project.reporter)

    @functools.lru_cache(maxsize=1)  # neighbours often have the same result
    def shown(document: bytes) -> bytes:
        return _summary(document, 2 if group_of else 0) if summaries else document

    def show(document: bytes) -> bytes:
        return shown(values.jq_value(jq, document))

    view = answers.View(show, summaries and jq is None, group_of)

    def rows() -> Generator[Row, None, None]:
        answered = selected = False
        problems: dict[type[Row], GraftError] = {}  # the last of each sort
        unreadable: RepositoryError | None = None
        uncached = False
        outcomes = answers.of(project, query, commits, runner, view, refresh)
        with contextlib.closing(outcomes):
            for commit, outcome in zip(commits, outcomes, strict=True):
                start = commit.id, times.stamp(commit.time), commit.subject, tags.get(commit.id, [])
                if isinstance(outcome, answers.Answer):
                    answered, selected = True, selected or outcome.json != b"null"
                    sort = _IncompleteRow if outcome.incomplete else Row
                    yield sort(*start, outcome.json, None, outcome.cached)
                    continue
                problems[sort := _sort_of_gap(outcome)] = outcome
                uncached |= not isinstance(outcome, Unmeasured)
                if isinstance(outcome, RepositoryError) and outcome.remedy:
                    unreadable = outcome
                yield sort(*start, None, outcome.summary, False)
        if problems and not answered:
            raise _no_result(name, problems, uncached)
        for problem in filter(None, (unreadable, problems.get(_PassedOverRow))):
            project.reporter.warn(f"{problem.cause}. {problem.remedy}")
        if jq is not None and not selected:
            raise selects_nothing(jq, name)

    return rows()


def _summary(document: bytes, depth: int) -> bytes:
    if kinds.may_hold_a_kind(document):
        data = jsonio.loads(document)
        if (summary := kinds.summary(data, depth)) != data:
            return jsonio.dumps(summary)
    return document


def _sort_of_gap(error: GraftError) -> type[Row]:
    if not isinstance(error, NotCached):
        return Row
    return _PassedOverRow if error.remedy and not isinstance(error, Unmeasured) else _UnmeasuredRow


def _no_result(name: str, problems: dict[type[Row], GraftError], uncached: bool) -> GraftError:
    if failure := problems.get(Row):
        commits = "every commit" if len(problems) == 1 else "every measured commit"
        cause = f"{commits} failed; the last: {failure.cause}"
        return AllFailed(cause, failure.remedy, failure.details)
    if not uncached:
        return no_records(name, problems[_UnmeasuredRow])
    cause = f"none of these commits has a cached result of '{name}' from a worktree"
    if passed_over := problems.get(_PassedOverRow):
        return NotCached(cause, passed_over.remedy, passed_over.cause)
    return NotCached(cause)


def no_records(name: str, example: GraftError) -> Unmeasured:
    cause = f"'{name}' is unmeasured at all these commits; the last: {example.cause}"
    return Unmeasured(cause, example.remedy)


class AllFailed(GraftError):
    """No commit of a sweep gave a result."""


class SelectsNothing(GraftError):
    """A jq expression gave null at every commit."""


def selects_nothing(jq: str, name: str) -> GraftError:
    return SelectsNothing(
        f"--jq '{jq}' selects nothing at any of these commits",
        f"See what there is with `graft state query {name} --raw`.",
    )

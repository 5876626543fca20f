"""Answer a query at many commits, with the sweep that suits it: by whole commits or by files."""

import contextlib
from collections.abc import Callable, Collection, Generator, Sequence
from typing import NamedTuple

from graft.cache.entry import Result
from graft.config import Query
from graft.errors import GraftError
from graft.git.commits import Commit
from graft.history import groups, sweep
from graft.query import invalidation
from graft.query.groups.naming import GroupOf
from graft.query.project import Project


class Answer(NamedTuple):
    json: bytes
    cached: bool
    incomplete: bool = False


Answers = Generator[Answer | GraftError, None, None]


class View(NamedTuple):
    """What is wanted of each commit's data."""

    show: Callable[[bytes], bytes] = bytes  # applied last
    summaries: bool = False  # the details of findings and coverage are not needed
    group_of: GroupOf | None = None


def of(
    project: Project,
    query: Query,
    commits: Sequence[Commit],
    runner: sweep.Runner | None,
    view: View,
    refresh: Collection[str] = (),
) -> Answers:
    """Yield each commit's data in order. The query and its parts run again if in `refresh`."""
    ids = [commit.id for commit in commits]
    for part in project.with_parts(query):
        if part.name in refresh:
            project.definitions.validate(part)
            invalidation.drop_for_sweep(project, part, ids)
    if query.per_file:
        yield from _by_files(project, query, commits, runner, view, query.name in refresh)
        return
    for part in project.with_parts(query):
        if runner and part.per_file:  # measure in batches what each commit will then add up
            again = part.name in refresh
            for _ in _by_files(project, part, commits, runner, View(summaries=True), again):
                pass
    if view.group_of:
        outcomes = groups.sweep_grouped(project, query, ids, runner, view.group_of, view.summaries)
    else:
        outcomes = sweep.sweep(project, query, ids, runner, view.show)
    with contextlib.closing(outcomes):
        for each in outcomes:
            if isinstance(each, Result):
                answer = Answer(each.json, each.cached, each.metadata.incomplete)
                yield _shown(answer, view) if view.group_of else answer
            else:
                yield each


def _by_files(
    project: Project,
    query: Query,
    commits: Sequence[Commit],
    runner: sweep.Runner | None,
    view: View,
    refresh: bool,
) -> Answers:
    from graft.query.per_file.sweep import sweep as sweep_files

    _, summaries, group_of = view
    with contextlib.ExitStack() as stack:
        ids = [commit.id for commit in commits]
        workers = stack.enter_context(runner.for_files(project, query, ids)) if runner else None
        found = sweep_files(
            project,
            query,
            commits,
            workers,
            group_of=group_of,
            summaries=summaries,
            refresh=refresh,
        )
        for each in stack.enter_context(contextlib.closing(found)):
            yield each if isinstance(each, GraftError) else _shown(Answer(*each), view)


def _shown(answer: Answer, view: View) -> Answer | GraftError:
    try:
        return Answer(view.show(answer.json), answer.cached, answer.incomplete)
    except GraftError as error:
        return error.with_traceback(None)

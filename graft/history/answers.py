"""Answer a query at many commits, with the sweep that suits it: by whole commits or by files."""

import contextlib
from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple

from graft.cache.entry import Result
from graft.config import Query
from graft.errors import GraftError
from graft.git.commits import Commit
from graft.history import sweep
from graft.query.project import Project


class Answer(NamedTuple):
    json: bytes
    cached: bool
    incomplete: bool = False


Answers = Generator[Answer | GraftError, None, None]
View = Callable[[bytes], bytes]


def of(
    project: Project,
    query: Query,
    commits: Sequence[Commit],
    runner: sweep.Runner | None,
    view: View,
    summaries: bool,
) -> Answers:
    """Yield each commit's data after `view`, in order. With `summaries`, it needs no details."""
    if query.per_file:
        yield from _by_files(project, query, commits, runner, view, summaries)
        return
    for part in project.with_parts(query):
        if runner and part.per_file:  # measure in batches what each commit will then add up
            for _ in _by_files(project, part, commits, runner, bytes, summaries=True):
                pass
    outcomes = sweep.sweep(project, query, [commit.id for commit in commits], runner, view)
    with contextlib.closing(outcomes):
        for each in outcomes:
            if isinstance(each, Result):
                yield Answer(each.json, each.cached, each.metadata.incomplete)
            else:
                yield each


def _by_files(
    project: Project,
    query: Query,
    commits: Sequence[Commit],
    runner: sweep.Runner | None,
    view: View,
    summaries: bool,
) -> Answers:
    from graft.query.per_file.sweep import sweep as sweep_files

    with contextlib.ExitStack() as stack:
        ids = [commit.id for commit in commits]
        workers = stack.enter_context(runner.for_files(project, query, ids)) if runner else None
        found = sweep_files(project, query, commits, workers, summaries=summaries)
        for each in stack.enter_context(contextlib.closing(found)):
            try:
                yield each if isinstance(each, GraftError) else Answer(view(each.json), each.cached)
            except GraftError as error:
                yield error.with_traceback(None)

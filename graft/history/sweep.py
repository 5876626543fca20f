"""Answer one query at many commits."""

import contextlib
import queue
import signal
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager

from graft.cache.entry import Result
from graft.config import Query
from graft.errors import GraftError, Interrupted, NotCached, QueryFailed, RepositoryError
from graft.git.worktree.temporary import Worktrees
from graft.query import command
from graft.query.evaluation import Evaluation, Options
from graft.query.project import Site
from graft.system import threads

Outcome = Result | GraftError
Batch = list[str]  # commits that have the same inputs, and so need one run between them

# Starts on the batches in the background, and hands each commit's outcome, or whatever else went
# wrong, to the callback. Leaving the context ends the work and cleans up after it.
Report = Callable[[str, Outcome | BaseException], None]
Runner = Callable[[Site, Query, list[Batch], Report], AbstractContextManager[object]]

_HELD_BYTES = 32 << 20  # results that wait for their turn; others are read again then


def outcome_at(
    site: Site, query: Query, commit: str, options: Options, worktrees: Worktrees
) -> Outcome:
    """A failure of this commit is an outcome; a fault of the definition is raised."""
    try:
        return Evaluation(site, commit, options, worktrees).answer(query)
    except (QueryFailed, RepositoryError, NotCached) as error:
        return error.with_traceback(None)


def with_parts(site: Site, query: Query) -> list[Query]:
    """Each part comes before what is composed of it."""
    found: dict[str, Query] = {}

    def visit(each: Query) -> None:
        for name in each.compose:
            if name not in found:
                visit(site.config.queries[name])
        found[each.name] = each

    visit(query)
    return list(found.values())


def sweep(
    site: Site, query: Query, commits: Sequence[str], runner: Runner | None
) -> Generator[Outcome, None, None]:
    """Each commit's outcome in order, as soon as it is known. With no runner, nothing runs."""
    cached_only, comparable = Options(cached_only=True, comparable=True), Options(comparable=True)
    known: dict[str, Outcome | None] = {}  # None: it is in the cache
    room = _HELD_BYTES
    misses = []
    with contextlib.ExitStack() as stack:
        worktrees = stack.enter_context(Worktrees(site.repository))
        for commit in commits:
            outcome = outcome_at(site, query, commit, cached_only, worktrees)
            if runner and isinstance(outcome, NotCached):
                misses.append(commit)
                continue
            room -= len(outcome.json) if isinstance(outcome, Result) else 0
            known[commit] = outcome if room > 0 else None
        arrivals: queue.SimpleQueue[tuple[str, Outcome | BaseException]] = queue.SimpleQueue()
        if runner and misses:
            for each in with_parts(site, query):
                command.check(site, each)
            advance = stack.enter_context(
                site.listener.progress(query.name, len(misses), len(known))
            )

            def report(commit: str, outcome: Outcome | BaseException) -> None:
                arrivals.put((commit, outcome))
                advance()

            stack.enter_context(runner(site, query, _batches(site, query, misses), report))
        for commit in commits:
            while commit not in known:
                done, arrived = arrivals.get()
                if not isinstance(arrived, Result | QueryFailed | RepositoryError):
                    raise arrived
                known[done] = arrived
            options = comparable if runner else cached_only
            yield known.pop(commit) or outcome_at(site, query, commit, options, worktrees)


def _batches(site: Site, query: Query, commits: list[str]) -> list[Batch]:
    commands = [each for each in with_parts(site, query) if each.run]
    batches: dict[tuple[str, ...], Batch] = {}
    for commit in commits:
        content = tuple(site.inputs_at(each, commit) or commit for each in commands)
        batches.setdefault(content, []).append(commit)
    return list(batches.values())


def outcomes(
    site: Site, query: Query, batches: Iterable[Batch], worktrees: Worktrees, stop: threading.Event
) -> Iterator[tuple[str, Outcome]]:
    """What one worker does, here or on a cluster. A failure holds for its whole batch."""
    options = Options(comparable=True, stop=stop)
    for batch in batches:
        outcome: Outcome | None = None
        for commit in batch:
            if stop.is_set():
                raise Interrupted(signal.SIGINT)
            if not isinstance(outcome, GraftError):
                outcome = outcome_at(site, query, commit, options, worktrees)
            yield commit, outcome


def report_failure_of(work: Future[None], report: Report) -> None:
    def ended(work: Future[None]) -> None:
        if not work.cancelled() and (error := work.exception()):
            report("", error)

    work.add_done_callback(ended)


def locally(jobs: int) -> Runner:
    """Threads that each take the next batch, so that all stay near each other in history."""

    @contextlib.contextmanager
    def runner(site: Site, query: Query, batches: list[Batch], report: Report) -> Iterator[None]:
        stop, shared, size = threading.Event(), iter(batches), min(jobs, len(batches))

        def work(own: Site) -> None:
            with Worktrees(own.repository) as worktrees:
                for commit, outcome in outcomes(own, query, shared, worktrees, stop):
                    report(commit, outcome)

        with threads.pool(size, stop) as pool:
            for _ in range(size):
                report_failure_of(pool.submit(work, site.for_another_thread()), report)
            yield

    return runner

"""Answer one query at many commits."""

import contextlib
import queue
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager

from graft import threads
from graft.config import Query
from graft.errors import GraftError, NotCached, QueryFailed, RepositoryError
from graft.git.temporary import Worktrees
from graft.state import running
from graft.state.evaluation import Evaluation, Options
from graft.state.result import Result
from graft.state.site import Site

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
    found = {query.name: query}
    pending = [query]
    while pending:
        new = [site.config.queries[name] for name in pending.pop().compose if name not in found]
        found.update({each.name: each for each in new})
        pending += new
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
                running.check(site, each)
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


def run_batches(
    site: Site, query: Query, batches: Iterator[Batch], report: Report, stop: threading.Event
) -> None:
    """One worker: one worktree for all its commits. A failure holds for the whole batch."""
    options = Options(comparable=True, stop=stop)
    with Worktrees(site.repository) as worktrees:
        for batch in batches:
            outcome: Outcome | None = None
            for commit in batch:
                if stop.is_set():
                    return
                if not isinstance(outcome, GraftError):
                    outcome = outcome_at(site, query, commit, options, worktrees)
                report(commit, outcome)


def locally(jobs: int) -> Runner:
    """Threads that each take the next batch, so that all stay near each other in history."""

    @contextlib.contextmanager
    def runner(site: Site, query: Query, batches: list[Batch], report: Report) -> Iterator[None]:
        stop, shared, size = threading.Event(), iter(batches), min(jobs, len(batches))

        def ended(work: Future[None]) -> None:
            if not work.cancelled() and (error := work.exception()):
                report("", error)

        with threads.pool(size, stop) as pool:
            for _ in range(size):
                own = site.for_another_thread()
                pool.submit(run_batches, own, query, shared, report, stop).add_done_callback(ended)
            yield

    return runner

"""Select the commits of a history, by range, count, date, tag or period."""

import fnmatch
import re
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from graft.errors import GraftError
from graft.git import commits
from graft.git.commits import Commit
from graft.git.repository import Repository
from graft.system import times
from graft.system.reporter import Reporter
from graft.system.sampling import evenly

DEFAULT_COUNT = 30
PERIODS: dict[str, Callable[[time.struct_time], object]] = {
    "day": lambda date: date[:3],
    "week": lambda date: time.strftime("%G-%V", date),
    "month": lambda date: date[:2],
    "quarter": lambda date: (date.tm_year, (date.tm_mon - 1) // 3),
    "year": lambda date: date.tm_year,
}


@dataclass(frozen=True)
class Selection:
    range: str | None = None
    count: int | None = None
    since: str | None = None
    tags: str | None = None  # a glob
    every: str | None = None
    sample: int | None = None
    all_parents: bool = False
    all: bool = False  # lifts the default count


class NoneSelected(GraftError):
    """The selection is in order, but no commit meets it."""


def split_range(text: str) -> tuple[str | None, str, bool]:
    """Split `A..B` into (A, B, False), `A...B` into (A, B, True) and `B` into (None, B, False)."""
    match = re.fullmatch(r"([^{]*?(?:\{[^}]*\}[^{]*?)*?)(\.\.\.?)(.*)", text, re.DOTALL)
    if not match or text.startswith(":/"):
        return None, text, False
    return match[1] or "HEAD", match[3] or "HEAD", match[2] == "..."


def endpoints(repository: Repository, text: str) -> tuple[str | None, str]:
    """Return the commits at both ends of a range. A single revision has no old end."""
    old, new, from_fork = split_range(text)
    if old is None:
        return None, repository.resolve(new)
    start = commits.fork_point(repository, old, new) if from_fork else repository.resolve(old)
    return start, repository.resolve(new)


def select(
    repository: Repository, selection: Selection, reporter: Reporter
) -> tuple[list[Commit], dict[str, list[str]]]:
    """Return the selected commits, oldest first, and each commit's tags that match `tags`."""
    if selection.every not in (None, *PERIODS):
        remedy = "Choose day, week, month, quarter or year."
        raise GraftError(f"'{selection.every}' is not a period", remedy)
    if selection.all and selection.count is not None:
        raise GraftError("cannot select both all commits and a number of them")
    if any(number is not None and number < 1 for number in (selection.count, selection.sample)):
        raise GraftError("a number of commits must be at least 1")
    hidden, tip = endpoints(repository, selection.range or "HEAD")
    names = {} if selection.tags is None else _tagged(repository, selection.tags)
    tips = list(names) if names and not selection.range else [tip]
    walked = commits.walk(repository, tips, hidden, selection.all_parents or bool(names))
    found: Iterable[Commit] = _warn_if_cut_short(walked, reporter) if repository.shallow else walked
    if names:
        found = (commit for commit in found if commit.id in names)
    if selection.since is not None:
        start = moment(selection.since)
        found = (commit for commit in found if commit.time >= start)
    if selection.every:
        found = _last_of_each(found, selection.every)
    narrowed = hidden or names or selection.since or selection.every or selection.sample
    count = selection.count or (None if narrowed or selection.all else DEFAULT_COUNT)
    chosen = list(islice(found, count))[::-1]
    if not chosen:
        raise NoneSelected(
            f"no commits are selected in '{selection.range or 'HEAD'}'",
            "Widen the selection. A range is OLD..NEW: what NEW has and OLD has not.",
        )
    return evenly(chosen, selection.sample or len(chosen)), names


def moment(since: str) -> float:
    """Return the time that `--since` names."""
    try:
        return times.past_moment(since)
    except ValueError:
        remedy = "Write 2026-01-31, 30d or '6 months ago'."
        raise GraftError(f"'{since}' is not a date", remedy) from None


def _tagged(repository: Repository, pattern: str) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name, commit in sorted(commits.tags(repository).items()):
        if fnmatch.fnmatchcase(name, pattern):
            names.setdefault(commit, []).append(name)
    if not names:
        raise GraftError(f"no tag matches '{pattern}'", "If some are missing: `git fetch --tags`.")
    return names


def _warn_if_cut_short(walked: Iterable[Commit], reporter: Reporter) -> Iterator[Commit]:
    for commit in walked:
        if commit.root:
            reporter.warn("history ends early in this shallow clone; run `git fetch --unshallow`")
        yield commit


def _last_of_each(newest_first: Iterable[Commit], period: str) -> Iterator[Commit]:
    seen = set()
    for commit in newest_first:
        if (name := PERIODS[period](time.gmtime(commit.time))) not in seen:
            seen.add(name)
            yield commit

"""Find the first commit at which a query's value changes, crosses a limit or starts to fail."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any, NamedTuple

from graft.cache.entry import Result
from graft.errors import AnswerIsNo, GraftError, NotCached, QueryFailed, RepositoryError
from graft.git import commits
from graft.git.branches import contains
from graft.git.commits import Commit
from graft.history import rows, selection, sweep
from graft.history.diff import differences
from graft.query.evaluation import Options
from graft.query.project import Project
from graft.system import jqlang, jsonio, values

# (commit id, whether only the cache may answer) -> the query's outcome at that commit
Measure = Callable[[str, bool], sweep.Outcome]


class Goal(NamedTuple):
    """What to look for. Without `above`, `below` or `fails`, it is any change of the value."""

    jq: str | None = None
    above: float | None = None
    below: float | None = None
    fails: bool = False

    def __str__(self) -> str:
        if self.above is not None or self.below is not None:
            side, limit = ("below", self.below) if self.above is None else ("above", self.above)
            return f"the value is {side} {limit:.15g}"
        return "the query fails" if self.fails else "the value changes"


class Reading(NamedTuple):
    value: Any = None
    error: GraftError | None = None


class Found(NamedTuple):
    candidates: Sequence[Commit]  # several if failing commits hide which one it is
    before: Commit
    old: Reading
    new: Reading


def bisect(project: Project, name: str, span: str, goal: Goal) -> Found:
    if goal.jq is not None:
        jqlang.check(goal.jq)
    repository = project.repository
    old, *line = _line(project, span)
    query = project.config.query(name)

    def measure(commit: str, cached_only: bool) -> sweep.Outcome:
        outcome = sweep.outcome_at(project, query, commit, Options(cached_only=cached_only))
        if isinstance(outcome, RepositoryError) and outcome.remedy:
            raise outcome  # such as missing objects: skipping the commit would hide the remedy
        return outcome

    parents = list(islice(commits.walk(repository, [line[0].id]), 1, 2))
    if parents == [old]:
        return Search(name, [old, *line], goal, measure).run()
    # OLD came in through a merge. If the first-parent line already differs from it where the
    # range begins, only OLD's descendants can be to blame.
    found = Search(name, [old, *parents, *line], goal, measure).run()
    if found.before != old:
        return found
    start = bisect_left(line, True, key=lambda each: contains(repository, each.id, old.id))
    return Search(name, [old, *line[start:]], goal, measure).run()


def _line(project: Project, span: str) -> list[Commit]:
    """Return the commits of OLD..NEW along first parents, oldest first, starting with OLD."""
    old, new = selection.endpoints(project.repository, span)
    if old is None:
        raise GraftError(f"'{span}' is not a range", f"Write OLD..NEW, such as {span}..HEAD.")
    between = list(commits.walk(project.repository, [new], old))
    if not between or commits.merge_base(project.repository, old, new) != old:
        problem = "OLD is not an ancestor of NEW" if between else "it is empty"
        raise GraftError(
            f"cannot bisect '{span}': {problem}",
            "Write OLD..NEW, or OLD...NEW to start at their merge base.",
        )
    return [commits.describe(project.repository, old), *reversed(between)]


class Search:
    """A binary search along a line of commits. It uses cached results, and skips failing ones."""

    def __init__(self, name: str, line: Sequence[Commit], goal: Goal, measure: Measure) -> None:
        self._name, self._line, self._goal, self._measure = name, line, goal, measure
        self._readings: dict[int, Reading] = {}  # by position in the line

    def run(self) -> Found:
        line, readings, positions = self._line, self._readings, range(len(self._line))
        low = self._first = next(filter(self._is_usable, positions), -1)
        if low < 0:
            error = readings[positions[-1]].error or GraftError("")
            raise GraftError(f"no commit gives a value: {error.cause}", error.remedy, error.details)
        if self._meets_goal(low):
            raise AnswerIsNo(f"{self._goal} already at {line[low].id[:7]}, where the search starts")
        for at in positions[low + 1 :]:
            self._read(at, cached_only=True)
        known = filter(self._meets_goal, filter(self._is_usable, sorted(readings)))
        high = next(known, None) or next(filter(self._is_usable, reversed(positions)))
        if not self._meets_goal(high):
            raise self._not_found(high)
        low = max(at for at in readings if at < high and self._is_usable(at))
        while untried := [at for at in range(low + 1, high) if at not in readings]:
            if self._is_usable(middle := untried[(len(untried) - 1) // 2]):
                low, high = (low, middle) if self._meets_goal(middle) else (middle, high)
        return Found(line[low + 1 : high + 1], line[low], readings[low], readings[high])

    def _not_found(self, last: int) -> GraftError:
        goal, (first, final) = self._goal, (self._line[at].id[:7] for at in (self._first, last))
        if goal.jq is not None and not goal.fails and self._readings[last].value is None:
            return rows.selects_nothing(goal.jq, self._name)
        failing = len(self._line) - 1 - last + self._first
        return AnswerIsNo(
            f"found no commit in {first}..{final} where {goal}: its two ends agree",
            f"{failing} more at the ends of the range gave no value." if failing else "",
        )

    def _read(self, at: int, cached_only: bool = False) -> None:
        goal, outcome = self._goal, self._measure(self._line[at].id, cached_only)
        if isinstance(outcome, NotCached):
            return
        try:
            if not isinstance(outcome, Result):
                raise outcome
            value = jsonio.loads(values.jq_value(goal.jq, outcome.json))
            has_limit = goal.above is not None or goal.below is not None
            if has_limit and value is None and goal.jq is not None:
                raise rows.selects_nothing(goal.jq, self._name)
            if has_limit and not values.is_number(value):
                raise GraftError("the value is not a number", "Pick one with --jq.")
            self._readings[at] = Reading(value)
        except GraftError as error:
            self._readings[at] = Reading(error=error)

    def _is_usable(self, at: int) -> bool:
        """Measure a commit if need be, and return whether it shows which side it is on."""
        if at not in self._readings:
            self._read(at)
        error = self._readings[at].error
        return error is None or (self._goal.fails and isinstance(error, QueryFailed))

    def _meets_goal(self, at: int) -> bool:
        goal, (value, error) = self._goal, self._readings[at]
        if goal.fails:
            return error is not None
        if goal.above is not None:
            return bool(value > goal.above)
        if goal.below is not None:
            return bool(value < goal.below)
        first = self._readings[self._first].value
        return bool(differences(values.flatten(first), values.flatten(value)))

"""Find the first commit at which a result turns."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from graft.cache.entry import Result
from graft.errors import AnswerIsNo, GraftError, NotCached, QueryFailed
from graft.git import commits
from graft.git.branches import contains
from graft.git.commits import Commit
from graft.git.worktree.temporary import Worktrees
from graft.history import rows, selection, sweep
from graft.history.diff import differences
from graft.query.evaluation import Options
from graft.query.project import Site
from graft.system import jqlang, jsonio, values


@dataclass(frozen=True)
class Goal:
    """With none of the last three, the goal is any change of the value."""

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


class Turn(NamedTuple):
    candidates: list[Commit]  # several if failing commits hide which
    before: Commit
    old: Reading
    new: Reading


def bisect(site: Site, name: str, span: str, goal: Goal) -> Turn:
    if goal.jq is not None:
        jqlang.check(goal.jq)
    with Worktrees(site.repository) as worktrees:
        old, *line = _line(site, span)
        parent = next(islice(commits.walk(site.repository, [line[0].id]), 1, None), None)
        if parent and parent.id == old.id:
            return _Search(site, name, [old, *line], goal, worktrees).run()
        # OLD came in through a merge. Where the line differs from it before the range begins,
        # only OLD's descendants can be to blame.
        lead = [parent] if parent else []
        turn = _Search(site, name, [old, *lead, *line], goal, worktrees).run()
        if turn.before != old:
            return turn
        start = bisect_left(line, True, key=lambda each: contains(site.repository, each.id, old.id))
        return _Search(site, name, [old, *line[start:]], goal, worktrees).run()


def _line(site: Site, span: str) -> list[Commit]:
    """OLD, then the range along first parents."""
    old, new = selection.endpoints(site.repository, span)
    if old is None:
        raise GraftError(f"'{span}' is not a range", f"Write OLD..NEW, such as {span}..HEAD.")
    between = list(commits.walk(site.repository, [new], old))
    if not between or commits.merge_base(site.repository, old, new) != old:
        problem = "OLD is not an ancestor of NEW" if between else "it is empty"
        raise GraftError(
            f"cannot bisect '{span}': {problem}",
            "Write OLD..NEW, or OLD...NEW to start at their merge base.",
        )
    return [commits.describe(site.repository, old), *reversed(between)]


class _Search:
    def __init__(
        self, site: Site, name: str, line: list[Commit], goal: Goal, worktrees: Worktrees
    ) -> None:
        self.site, self.query, self.line = site, site.config.query(name), line
        self.goal, self.worktrees = goal, worktrees
        self.readings: dict[int, Reading] = {}

    def run(self) -> Turn:
        goal, everything = self.goal, range(len(self.line))
        low = self.first = next((at for at in everything if self.tells(at)), -1)
        if low < 0:
            error = self.readings[everything[-1]].error or GraftError("")
            raise GraftError(f"no commit gives a value: {error.cause}", error.remedy, error.details)
        if self.turned(low):
            raise AnswerIsNo(f"{goal} already at {self.line[low].id[:7]}, where the search starts")
        for at in everything[low + 1 :]:
            self.read(at, cached_only=True)
        known = (
            at for at in sorted(self.readings) if at > low and self.tells(at) and self.turned(at)
        )
        high = next(known, None) or next(at for at in reversed(everything) if self.tells(at))
        if not self.turned(high):
            return self.not_found(high)
        low = max(at for at in self.readings if at < high and self.tells(at))
        while untried := [at for at in range(low + 1, high) if at not in self.readings]:
            if self.tells(middle := untried[(len(untried) - 1) // 2]):
                low, high = (low, middle) if self.turned(middle) else (middle, high)
        candidates = self.line[low + 1 : high + 1]
        return Turn(candidates, self.line[low], self.readings[low], self.readings[high])

    def not_found(self, last: int) -> Turn:
        goal, (first, final) = self.goal, (self.line[at].id[:7] for at in (self.first, last))
        if goal.jq is not None and not goal.fails and self.readings[last].value is None:
            raise rows.selects_nothing(goal.jq, self.query.name)
        failing = len(self.line) - 1 - last + self.first
        raise AnswerIsNo(
            f"found no commit in {first}..{final} where {goal}: its two ends agree",
            f"{failing} more at the ends of the range gave no value." if failing else "",
        )

    def read(self, at: int, cached_only: bool = False) -> None:
        options = Options(cached_only=cached_only, comparable=True)
        outcome = sweep.outcome_at(self.site, self.query, self.line[at].id, options, self.worktrees)
        if isinstance(outcome, NotCached):
            return
        try:
            if not isinstance(outcome, Result):
                raise outcome
            value = jsonio.loads(values.jq_value(self.goal.jq, outcome.json))
            limited = self.goal.above is not None or self.goal.below is not None
            if limited and value is None and self.goal.jq is not None:
                raise rows.selects_nothing(self.goal.jq, self.query.name)
            if limited and not values.is_number(value):
                raise GraftError("the value is not a number", "Pick one with --jq.")
            self.readings[at] = Reading(value)
        except GraftError as error:
            self.readings[at] = Reading(error=error)

    def tells(self, at: int) -> bool:
        if at not in self.readings:
            self.read(at)
        error = self.readings[at].error
        return error is None or (self.goal.fails and isinstance(error, QueryFailed))

    def turned(self, at: int) -> bool:
        goal, (value, error) = self.goal, self.readings[at]
        if goal.fails:
            return error is not None
        if goal.above is not None:
            return bool(value > goal.above)
        if goal.below is not None:
            return bool(value < goal.below)
        return bool(differences(*map(values.flatten, (self.readings[self.first].value, value))))

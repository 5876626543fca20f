"""The search behind `bisect`: halve a line of commits, some of which may give no value."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from graft.cache.entry import Result
from graft.errors import AnswerIsNo, GraftError, NotCached, QueryFailed
from graft.git.commits import Commit
from graft.history import rows, sweep
from graft.history.diff import differences
from graft.system import jsonio, text, values

# (commit id, whether only the cache may answer) -> the query's outcome at that commit
Measure = Callable[[str, bool], sweep.Outcome]

_SAMPLES = 8  # a failing stretch is given up once no untried run of commits is this part of it


class Goal(NamedTuple):
    """What to look for. Without `above`, `below` or `fails`, it is any change of the value."""

    jq: str | None = None
    above: float | None = None
    below: float | None = None
    fails: bool = False

    @property
    def has_limit(self) -> bool:
        return self.above is not None or self.below is not None

    def __str__(self) -> str:
        if self.has_limit:
            side, limit = ("below", self.below) if self.above is None else ("above", self.above)
            return f"the value is {side} {limit:.15g}"
        return "the query fails" if self.fails else "the value changes"


class Reading(NamedTuple):
    value: Any = None
    error: GraftError | None = None


class Crossing(NamedTuple):
    """A place where the result turns, after `before` and in one of the `candidates`."""

    candidates: Sequence[Commit]  # several if failing or untried commits hide which one it is
    before: Commit
    old: Reading
    new: Reading
    back: bool  # the goal is met before it and not after

    @property
    def span(self) -> str:
        """Return the short id of the commit, or the range if there are several."""
        last = self.candidates[-1].id[:7]
        return last if len(self.candidates) == 1 else f"{self.before.id[:7]}..{last}"


class Found(NamedTuple):
    crossing: Crossing
    untried: int  # candidates that were taken to fail, because those around them do
    others: Sequence[Crossing]  # the further ones that known results show
    merges: Sequence[Commit] = ()  # those that brought it in, outermost first

    @property
    def candidates(self) -> Sequence[Commit]:
        return self.crossing.candidates


class Search:
    """A binary search along a line of commits. It uses cached results, and steps over failures.

    On a merged branch, `base` gives the commit of the main line that each commit builds on. What
    that one shows already is not the branch's doing.
    """

    def __init__(
        self,
        name: str,
        line: Sequence[Commit],
        goal: Goal,
        measure: Measure,
        base: Callable[[str], str | None] | None = None,
    ) -> None:
        self._name, self._line, self._goal, self._measure = name, line, goal, measure
        self._base = base
        self._any_change = not (goal.has_limit or goal.fails)
        self._readings: dict[int, Reading] = {}  # by position in the line
        self._verdicts: dict[tuple[int, int], bool] = {}

    def run(self) -> Found:
        self._try(0)
        for at in range(1, len(self._line)):
            self._try(at, cached_only=True)
        while (position := self._next()) is not None:
            self._try(position)
        if not (usable := self._usable()):
            raise self._no_value()
        turns = [
            (low, high)
            for low, high in pairwise(usable)
            if self._meets_goal(low, usable[0]) != self._meets_goal(high, usable[0])
        ]
        crossings = [self._crossing(low, high, usable[0]) for low, high in turns]
        if self._meets_goal(usable[0], usable[0]):
            raise self._met_already(usable[0], crossings)
        if not turns:
            raise self._not_found(usable[0], usable[-1])
        return Found(crossings[0], self._untried(*turns[0]), crossings[1:])

    def is_clear_at(self, at: int) -> bool:
        """Measure a commit, and return whether it shows that the goal is not met there."""
        self._try(0)
        self._try(at)
        return at in (usable := self._usable()) and not self._meets_goal(at, usable[0])

    def _next(self) -> int | None:
        """Return the position to measure next, or None when there is no more to learn."""
        end = len(self._line)
        if not (usable := self._usable()):
            return self._between(-1, end)
        first = usable[0]
        if self._any_change and (at := self._between(-1, first, inside=False)) is not None:
            return at  # the first value is the one to compare with
        for low, high in pairwise([-1, *usable]):
            if self._meets_goal(high, first):
                return self._between(low, high)
        at = self._between(usable[-1], end)
        return self._between(-1, first) if at is None and self._any_change else at

    def _between(self, low: int, high: int, inside: bool = True) -> int | None:
        """Pick a position between two others, where all that were tried have failed.

        Halving finds both edges of the failing stretch. Only then is its `inside` sampled.
        """
        if high == len(self._line) and high - 1 not in self._readings:
            return high - 1
        gaps = list(pairwise([low, *sorted(at for at in self._readings if low < at < high), high]))
        edges = [(left, right) for left, right in (gaps[0], gaps[-1]) if right - left > 1]
        wide = [(a, b) for a, b in gaps if inside and (b - a - 1) * _SAMPLES > high - low - 1]
        widest = max(edges or wide, key=lambda gap: gap[1] - gap[0], default=None)
        return None if widest is None else sum(widest) // 2

    def _try(self, at: int, cached_only: bool = False) -> None:
        if at not in self._readings and (reading := self._read(self._line[at].id, cached_only)):
            self._readings[at] = reading

    def _read(self, commit: str, cached_only: bool = False) -> Reading | None:
        goal, outcome = self._goal, self._measure(commit, cached_only)
        if isinstance(outcome, NotCached):
            return None
        try:
            if not isinstance(outcome, Result):
                raise outcome
            value = jsonio.loads(values.jq_value(goal.jq, outcome.json))
            if goal.has_limit and value is None and goal.jq is not None:
                raise rows.selects_nothing(goal.jq, self._name)
            if goal.has_limit and not values.is_number(value):
                raise GraftError("the value is not a number", "Pick one with --jq.")
            return Reading(value)
        except GraftError as error:
            return Reading(error=error)

    def _is_usable(self, reading: Reading) -> bool:
        """Return whether a reading shows which side its commit is on."""
        return reading.error is None or (
            self._goal.fails and isinstance(reading.error, QueryFailed)
        )

    def _usable(self) -> list[int]:
        return sorted(at for at, reading in self._readings.items() if self._is_usable(reading))

    def _untried(self, low: int, high: int) -> int:
        return sum(at not in self._readings for at in range(low + 1, high))

    def _meets_goal(self, at: int, first: int) -> bool:
        if (at, first) not in self._verdicts:
            start = self._readings[first]
            base = self._base and self._base(self._line[at].id)
            if base and (reading := self._read(base)) and self._is_usable(reading):
                start = reading
            inherited = self._base is not None and self._is_beyond(start, start)
            self._verdicts[at, first] = not inherited and self._is_beyond(self._readings[at], start)
        return self._verdicts[at, first]

    def _is_beyond(self, reading: Reading, start: Reading) -> bool:
        goal, (value, error) = self._goal, reading
        if goal.fails:
            return error is not None
        if goal.above is not None:
            return bool(value > goal.above)
        if goal.below is not None:
            return bool(value < goal.below)
        return bool(differences(values.flatten(start.value), values.flatten(value)))

    def _crossing(self, low: int, high: int, first: int) -> Crossing:
        line, old, new = self._line, self._readings[low], self._readings[high]
        return Crossing(line[low + 1 : high + 1], line[low], old, new, self._meets_goal(low, first))

    def _no_value(self) -> GraftError:
        error, tried = self._readings[len(self._line) - 1].error, len(self._readings)
        assert error is not None
        sample = f" ({tried} of {len(self._line):,} tried)" if tried < len(self._line) else ""
        cause = f"no commit gives a value{sample}: {error.cause}"
        return GraftError(cause, error.remedy, error.details)

    def _met_already(self, first: int, crossings: list[Crossing]) -> AnswerIsNo:
        cause = f"{self._goal} already at {self._line[first].id[:7]}, where the search starts"
        remedy = ""
        if spans := [each.span for each in crossings]:
            remedy = f"Known results turn at {text.brief_list(spans)}."
        if error := self._readings[first].error:
            return AnswerIsNo(f"{cause}: {error.cause}", remedy or error.remedy, error.details)
        return AnswerIsNo(cause, remedy)

    def _not_found(self, first: int, last: int) -> GraftError:
        goal, span = self._goal, "..".join(self._line[at].id[:7] for at in (first, last))
        if goal.jq is not None and not goal.fails and self._readings[last].value is None:
            return rows.selects_nothing(goal.jq, self._name)
        outside = len(self._line) - 1 - last + first
        untried = self._untried(-1, first) + self._untried(last, len(self._line))
        sample = f", or lie untried between such commits ({untried:,})" if untried else ""
        return AnswerIsNo(
            f"found no commit in {span} where {goal}: its two ends agree",
            f"{outside:,} more at the ends of the range gave no value{sample}." if outside else "",
        )

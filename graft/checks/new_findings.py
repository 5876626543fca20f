"""Tell which findings a change added and which it fixed.

Findings pair one to one within a rule, in passes from the most certain to the least. Each pass
sees only what the earlier ones left. What no pass pairs is new, or fixed.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from graft.checks.pairing.edits import Edits
from graft.checks.pairing.line_map import LineMap
from graft.checks.pairing.messages import Messages, follows_edit
from graft.checks.pairing.moves import MANY_WORDS
from graft.checks.pairing.side import CLAUSE, IMPORT, Side
from graft.git.patch import Patch
from graft.parsers.kinds import Finding

_AT_END = re.compile(r"end of file|\bEOF\b|newline", re.IGNORECASE)
_REACH = 4
_COMPARISONS = 2500  # these two keep the time linear, where a gap has many findings of one rule


class Unpaired(NamedTuple):
    """Positions in the two lists of findings, in ascending order."""

    new: list[int]
    fixed: list[int]


def compare(old: Sequence[Finding], new: Sequence[Finding], patch: Patch) -> Unpaired:
    pairing = _Pairing(old, new, patch)
    for each_pass in (
        pairing.on_the_same_line,
        pairing.on_an_edited_line,
        pairing.on_a_line_that_moved_alone,
        pairing.at_the_border_of_a_change,
        pairing.without_a_line_to_follow,
    ):
        if pairing.old and pairing.new:
            each_pass()
    return Unpaired(list(pairing.new), list(pairing.old))


class _Located(NamedTuple):
    finding: Finding
    at: int | None  # the index of its line in the `Side`, if its file changed


_Key = Callable[[Finding, int | None], Hashable | None]
_LineKey = Callable[[int], Hashable | None]


class _Pairing:
    """The passes. `old` and `new` hold the findings that are still unpaired, by position."""

    def __init__(self, old: Sequence[Finding], new: Sequence[Finding], patch: Patch) -> None:
        self._patch = patch
        self._lines = LineMap(patch, _paths(old), _paths(new))
        self._edits = Edits(self._lines)
        self._messages = Messages(patch.origins)
        self._gist = self._messages.gist
        self.old, self.new = _locate(old, self._lines.old), _locate(new, self._lines.new)

    def on_the_same_line(self) -> None:
        """Pair findings whose line is still there, wherever it is now."""

        def was(finding: Finding, at: int | None) -> Hashable | None:
            if at is None:
                return self._new_path(finding), finding.line
            return self._lines.forward.get(at)

        def now(finding: Finding, at: int | None) -> Hashable | None:
            return (finding.path, finding.line) if at is None else at

        self._pair(was, now, lambda each: (each.message, each.column))
        self._pair(was, now, lambda each: each.message)
        self._pair(was, now, lambda each: self._gist(each.message) if each.line else each)

    def on_an_edited_line(self) -> None:
        """Pair findings on similar lines, where one took the place of the other."""
        lines = self._lines
        removed = _by_gap(self.old, lines.forward, lines.old_gap)
        added = _by_gap(self.new, lines.backward, lines.new_gap)
        scored = [
            (-score, was, now)
            for (gap, rule), olds in removed.items()
            for replacement in lines.replacements(gap)
            for was, now in _candidates(olds, added.get((replacement, rule), []))
            if (score := self._score(self.old[was], self.new[now]))
        ]
        for _, was, now in sorted(scored):
            if was in self.old and now in self.new and not self._is_outdone(was, now):
                del self.old[was], self.new[now]

    def on_a_line_that_moved_alone(self) -> None:
        """Pair findings on equal lines that stayed in their block, or are too rare to be twins."""
        lines = self._lines
        old, new = lines.old, lines.new

        def pair(old_place: _LineKey, new_place: _LineKey) -> None:
            def was(at: int) -> Hashable | None:
                if at in lines.forward or not old.bare[at] or CLAUSE.match(old.lines[at]):
                    return None
                place = old_place(at)
                return None if place is None or edited(at) else (old.bare[at], place)

            self._pair_lines(
                was, lambda at: None if at in lines.backward else (new.bare[at], new_place(at))
            )

        def is_rare(at: int) -> bool:
            needed = MANY_WORDS if old.indent(at) or old.opens_block(at) else 3
            return old.weight(at) >= needed

        edited = functools.cache(self._edits.edited_in_place)
        pair(lines.old_scope, lines.new_scope)
        # An import goes along with the code that moved to another file.
        pair(
            lambda at: None if old.indent(at) else old.paths[at],
            lambda at: lines.donors.get(new.paths[at]),
        )
        pair(lambda at: is_rare(at) or None, lambda at: True)

    def at_the_border_of_a_change(self) -> None:
        """Pair findings about a whole file or block, which sit on its first or last line."""
        lines = self._lines
        old, new = lines.old, lines.new
        self._pair_lines(
            lambda at: lines.forward.get(at - 1) if at - 1 == old.span(at)[0] else None,
            lambda at: at - 1,
        )
        self._pair(
            lambda each, _: self._new_path(each) if _AT_END.search(each.message or "") else None,
            lambda each, at: each.path if at and at + 1 >= new.span(at)[-1] else None,
            lambda each: each.message,
        )
        # Lines were added before the first line of a block, or its first lines were removed.
        self._pair_lines(
            lines.forward.get,
            lambda at: (
                None if at in lines.backward else _end_of_paragraph(new, lines.new_gap(at), at)
            ),
        )
        self._pair_lines(
            lambda at: (
                None
                if at in lines.forward
                else lines.forward.get(_end_of_paragraph(old, lines.old_gap(at), at) or -1)
            ),
            lambda at: at,
        )

    def without_a_line_to_follow(self) -> None:
        """Pair findings by file and message, if they have no line or git has no such file."""
        has_text = functools.cache(lambda path: self._patch.new_text(path) is not None)

        def was(finding: Finding, at: int | None) -> Hashable | None:
            return self._new_path(finding), self._messages.gist_with_names(finding.message, True)

        def now(finding: Finding, at: int | None) -> Hashable | None:
            if finding.line and finding.path and has_text(finding.path):
                return None
            return finding.path, self._messages.gist_with_names(finding.message, False)

        self._pair(was, now, lambda each: not each.line)

    def _pair(self, old_key: _Key, new_key: _Key, detail: Callable[[Finding], Hashable]) -> None:
        """Pair, in order, the findings that agree in rule, key and detail. None is no key."""
        waiting: dict[Hashable, list[int]] = defaultdict(list)
        for position, (finding, at) in reversed(self.old.items()):
            if (key := old_key(finding, at)) is not None:
                waiting[finding.rule, key, detail(finding)].append(position)
        for position, (finding, at) in list(self.new.items()):
            if twins := waiting.get((finding.rule, new_key(finding, at), detail(finding))):
                del self.old[twins.pop()], self.new[position]

    def _pair_lines(self, old_key: _LineKey, new_key: _LineKey) -> None:
        """Pair the findings in changed files that agree in rule, gist and the key of their line."""
        self._pair(
            lambda _, at: None if at is None else old_key(at),
            lambda _, at: None if at is None else new_key(at),
            lambda each: self._gist(each.message),
        )

    def _new_path(self, finding: Finding) -> str | None:
        return finding.path and self._lines.renamed.get(finding.path, finding.path)

    def _is_outdone(self, was: int, now: int) -> bool:
        return self._edits.has_better_successor(self.old[was].at or 0, self.new[now].at or 0)

    def _score(self, old: _Located, new: _Located) -> float:
        assert old.at is not None and new.at is not None
        gists = self._gist(old.finding.message), self._gist(new.finding.message)
        texts = self._lines.old.lines[old.at], self._lines.new.lines[new.at]
        same = gists[0] == gists[1]
        # To import something else is not to rename it.
        if not same and (IMPORT.match(texts[0]) or not follows_edit(*gists, *texts)):
            return 0
        return self._edits.score(old.at, new.at, same)


def _paths(findings: Sequence[Finding]) -> set[str]:
    return {each.path for each in findings if each.path}


def _locate(findings: Sequence[Finding], side: Side) -> dict[int, _Located]:
    return {
        position: _Located(each, side.index(each.path, each.line or None))
        for position, each in enumerate(findings)
    }


def _by_gap(
    findings: dict[int, _Located], followed: dict[int, int], gap_of: Callable[[int], range]
) -> dict[tuple[range, str | None], list[int]]:
    grouped = defaultdict(list)
    for position, (finding, at) in findings.items():
        if at is not None and at not in followed:
            grouped[gap_of(at), finding.rule].append(position)
    return grouped


def _candidates(olds: list[int], news: list[int]) -> Iterator[tuple[int, int]]:
    """Yield the pairs of findings that are about as far into their gaps."""
    reach = min(_REACH + abs(len(olds) - len(news)), _COMPARISONS // len(olds))
    for rank, was in enumerate(olds):
        for now in news[max(0, rank - reach) : rank + reach + 1]:
            yield was, now


def _end_of_paragraph(side: Side, gap: range, at: int) -> int | None:
    """Return the anchor below a gap, if it is close to a line in the gap and as far indented."""
    return gap.stop if gap.stop - at <= 5 and side.indent(at) == side.indent(gap.stop) else None

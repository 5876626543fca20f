"""Compare two runs of a test suite: which tests a change broke, fixed, moved and removed."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from graft.checks.verdict import Case
from graft.parsers.kinds import FAILING

Statuses = Mapping[str, str]  # by a test's id

_SEPARATOR = re.compile(r"::(?![^\[]*\])")  # not within a test's [parameters]


class SuiteChanges(NamedTuple):
    broken: list[Case]  # they fail now and did not before, whether or not they existed
    fixed: int  # skipping or deleting a test does not fix it
    removed: list[Case]  # they ran before, and are now "removed" or "skipped"
    removed_failing: int  # how many of those had failed; they come first
    moved: dict[str, str]  # new ids by old id


def compare(old: Statuses, new: Statuses) -> SuiteChanges:
    moved = _moves(old, new)
    before = {moved.get(id, id): status for id, status in old.items()}
    added = new.keys() - old.keys()
    broken = [
        Case(id, status)
        for id, status in new.items()
        if status in FAILING and before.get(id) not in FAILING
    ]
    fixed = sum(status in FAILING and new.get(id) == "passed" for id, status in before.items())
    removed = [
        Case(id, new.get(id, "removed"))
        for id, status in before.items()
        if status != "skipped" and new.get(id, "skipped") == "skipped"
        if not (status in FAILING and _stood_for_a_file(id, added))
    ]
    removed.sort(key=lambda case: before[case.id] not in FAILING)
    failing = sum(before[case.id] in FAILING for case in removed)
    return SuiteChanges(broken, fixed, removed, failing, moved)


def any_ran(statuses: Statuses) -> bool:
    return any(status != "skipped" for status in statuses.values())


def doubts(statuses: Statuses) -> list[str]:
    """Return a note if the run was such that having no new failure says little."""
    if "passed" in statuses.values():
        return []
    problem = "No test passed" if statuses else "There are no tests"
    return [f"{problem}; see whether the suite runs."]


def _moves(old: Statuses, new: Statuses) -> dict[str, str]:
    """Pair each test that is gone with a new one of the same name in another file or class."""
    moves: dict[str, str] = {}
    for by_status in (True, False):  # among namesakes, those with the same status come first
        gone = _by_name(old, {*new, *moves}, by_status)
        added = _by_name(new, {*old, *moves.values()}, by_status)
        moves |= {a: b for key in gone for a, b in zip(gone[key], added[key], strict=False)}
    return moves


def _by_name(side: Statuses, taken: set[str], by_status: bool) -> dict[tuple[str, str], list[str]]:
    found = defaultdict(list)
    for id in sorted(side.keys() - taken):
        found[_own_name(id), side[id] if by_status else ""].append(id)
    return found


def _own_name(id: str) -> str:
    return _SEPARATOR.split(id)[-1]


def _stood_for_a_file(id: str, added: Collection[str]) -> bool:
    """Runners report a file that fails to load as one test, which its own tests then replace."""
    name = _own_name(id)
    return any(each.startswith((f"{name}::", f"{name}.")) for each in added)

"""Tell which tests a change broke and which it fixed, from each side's status by test."""

from collections.abc import Mapping

from graft.checks.verdict import Failure
from graft.parsers.kinds import FAILING


def broken(old: Mapping[str, str], new: Mapping[str, str]) -> list[Failure]:
    """Return the tests that fail now and did not before, whether or not they existed."""
    return [
        Failure(id, status)
        for id, status in new.items()
        if status in FAILING and old.get(id) not in FAILING
    ]


def count_fixed(old: Mapping[str, str], new: Mapping[str, str]) -> int:
    """Count the tests that failed and now pass. Skipping or deleting a test does not fix it."""
    return sum(status in FAILING and new.get(id) == "passed" for id, status in old.items())


def doubts(cases: Mapping[str, str]) -> list[str]:
    """Return a note if the run was such that having no new failure says little."""
    if "passed" in cases.values():
        return []
    return [f"{'No test passed' if cases else 'There are no tests'}; see whether the suite runs."]

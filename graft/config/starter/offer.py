"""A query for one of the user's tools, with its check. Both are written as comments."""

from typing import Literal, NamedTuple

Role = Literal["tests", "coverage", "lint", "types"]

_CHECKS = {
    "tests": ("no-new-{}failures", "max_new: 0, max_removed_failing: 0"),
    "coverage": ("{}patch-coverage", "min_patch: 80"),
    "lint": ("no-new-{}lint", "max_new: 0"),
    "types": ("no-new-{}type-errors", "max_new: 0"),
}
_DESCRIPTIONS = {
    "tests": "Tests, run by {}",
    "coverage": "Test coverage, measured by {}",
    "lint": "Findings of {}",
    "types": "Type errors found by {}",
}

# The end of a jq program, which makes a result of an object from each test to its status.
COUNT_CASES = """
  | def n($s): map(select(. == $s)) | length;
    {tests: length, passed: n("passed"), failed: n("failed"), errors: n("error"),
     skipped: n("skipped"), cases: .}
"""


class Offer(NamedTuple):
    role: Role
    tool: str
    keys: str  # the query's YAML, not indented
    prefix: str = ""  # such as "go-", where several languages have an offer in this role
    suite: str = ""  # the keys that tests and coverage have in common, so that they share a run

    @property
    def query(self) -> str:
        return self.prefix + self.role

    @property
    def check(self) -> str:
        return _CHECKS[self.role][0].format(self.prefix)

    def query_lines(self) -> list[str]:
        description = f"description: {_DESCRIPTIONS[self.role].format(self.tool)}"
        keys = [description, *self._suite_lines(), *_lines(self.keys)]
        return [f"{self.query}:", *_indented(keys)]

    def check_line(self) -> str:
        return f"{self.check}: {{query: {self.query}, {_CHECKS[self.role][1]}}}"

    def _suite_lines(self) -> list[str]:
        """Return the common keys under an anchor for the tests, and its alias for coverage."""
        if not self.suite:
            return []
        if self.role == "tests":
            why = f"# {self.prefix}coverage has these keys too, so one run serves both."
            return [why, f"<<: &{self.query}", *_indented(_lines(self.suite))]
        return [f"<<: *{self.prefix}tests"]


def _lines(keys: str) -> list[str]:
    return [line for line in keys.splitlines() if line]


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]

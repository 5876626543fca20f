"""A query for one of the user's tools, with its check. Both are written as comments."""

from typing import Literal, NamedTuple

Role = Literal["tests", "coverage", "lint", "types"]

_CHECKS = {
    "tests": ("no-new-{}failures", "max_new: 0"),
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


class Offer(NamedTuple):
    role: Role
    tool: str
    keys: str  # the query's YAML, not indented
    prefix: str = ""  # such as "go-", where several languages have an offer in this role

    @property
    def query(self) -> str:
        return self.prefix + self.role

    @property
    def check(self) -> str:
        return _CHECKS[self.role][0].format(self.prefix)

    def query_lines(self) -> list[str]:
        description = f"description: {_DESCRIPTIONS[self.role].format(self.tool)}"
        keys = [description, *filter(None, self.keys.splitlines())]
        return [f"{self.query}:", *(f"  {line}" for line in keys)]

    def check_line(self) -> str:
        return f"{self.check}: {{query: {self.query}, {_CHECKS[self.role][1]}}}"

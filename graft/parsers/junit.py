"""Read JUnit XML, which most test runners can write, and give each test an ID of its own."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graft.parsers import xml
from graft.parsers.paths import PathResolver
from graft.system import jsonio

_SEVERITY = ("error", "failed", "skipped", "passed")  # the worst first
_STATUS_ELEMENTS = {"error": "error", "failure": "failed", "skipped": "skipped"}
# Some runners, such as CTest and GoogleTest, give a status only in an attribute.
_STATUS_WORDS = {
    **dict.fromkeys(("disabled", "skipped", "notrun", "ignored", "pending"), "skipped"),
    **dict.fromkeys(("fail", "failed", "failure"), "failed"),
    **dict.fromkeys(("error", "errored"), "error"),
}


class Case(NamedTuple):
    id: str  # which others may share
    suite: str
    status: str


def read(content: bytes, paths: PathResolver) -> list[Case]:
    cases = []
    marks: dict[xml.Element | None, list[str]] = defaultdict(list)  # by case or suite
    have_cases: set[xml.Element | None] = set()  # the suites that do, at any depth
    for element in xml.elements(content, "testsuites", "testsuite"):
        if element.name in _STATUS_ELEMENTS:
            marks[element.inside("testcase", "testsuite")].append(_STATUS_ELEMENTS[element.name])
        elif element.name == "testcase":
            cases.append(_case(element, marks.pop(element, []), paths))
            have_cases.add(element.inside("testsuite"))
        elif element.name == "testsuite":
            failures = [status for status in marks.pop(element, []) if status != "skipped"]
            if failures and element not in have_cases:  # it could not even start
                name = paths.without_roots(element.get("name"))
                cases.append(Case(name, name, failures[-1]))
            if failures or element in have_cases:
                have_cases.add(element.inside("testsuite"))
    return cases


def _case(element: xml.Element, marks: list[str], paths: PathResolver) -> Case:
    outer = element.inside("testsuite")
    suite = paths.without_roots(outer.get("name")) if outer else ""
    group, name = element.get("classname") or element.get("class") or suite, element.get("name")
    id = f"{group}::{name}" if group and name else group or name
    declared = _STATUS_WORDS.get(element.get("status").lower(), "passed")
    return Case(paths.without_roots(id), suite, min([declared, *marks], key=_SEVERITY.index))


def result(reports: Sequence[list[Case]], _: PathResolver) -> bytes:
    statuses = _by_unique_id(list(itertools.chain(*reports)))
    counts = Counter(statuses.values())
    return jsonio.dumps(
        {
            "tests": len(statuses),
            "passed": counts["passed"],
            "failed": counts["failed"],
            "errors": counts["error"],
            "skipped": counts["skipped"],
            "cases": {id: statuses[id] for id in sorted(statuses)},
        }
    )


def _by_unique_id(cases: list[Case]) -> dict[str, str]:
    """Return the statuses. Cases that share an ID get one each: by suite, and then by number.

    Numbers go from the worst status to the best. So the order of a run changes nothing, and one
    more failure among the repeats always shows as an ID that did not fail before.
    """
    times = Counter(case.id for case in cases)
    statuses = {case.id: case.status for case in cases if times[case.id] == 1}
    repeats = [case for case in cases if times[case.id] > 1]
    repeats.sort(key=lambda case: (case.id, case.suite, _SEVERITY.index(case.status)))
    numbers: dict[str, int] = {}
    for _, namesakes in itertools.groupby(repeats, key=lambda case: case.id):
        for name, status in _with_suites(list(namesakes)):
            numbered = name
            while numbered in statuses:
                numbers[name] = numbers.get(name, 1) + 1
                numbered = f"{name} #{numbers[name]}"
            statuses[numbered] = status
    return statuses


def _with_suites(namesakes: list[Case]) -> Iterator[tuple[str, str]]:
    several = len({case.suite for case in namesakes}) > 1
    for id, suite, status in namesakes:
        yield f"{suite}::{id}" if several and suite else id, status

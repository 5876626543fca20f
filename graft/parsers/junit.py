"""Read JUnit XML, which most test runners can write, and give each test an ID of its own."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graft.parsers import kinds, xml
from graft.parsers.paths import PathResolver
from graft.parsers.report import BadReport
from graft.system import jsonio

_SUITES = ("testsuites", "testsuite")
_TAP_TODO = re.compile(r"(?:^|\s)# TODO(?:$|\s)")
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
    marks: dict[xml.Element | None, list[xml.Element]] = defaultdict(list)  # by case or suite
    within: dict[xml.Element | None, set[str]] = defaultdict(set)  # statuses by suite, at any depth
    for element in xml.elements(content, *_SUITES):
        if element.name in _STATUS_ELEMENTS:
            marks[element.inside("testcase", *_SUITES)].append(element)
        elif element.name == "testcase":
            cases.append(_case(element, marks.pop(element, []), paths))
            within[element.inside(*_SUITES)].add(cases[-1].status)
        elif element.name in _SUITES:
            statuses = within.pop(element, set())
            failures = [mark for mark in marks.pop(element, []) if mark.name != "skipped"]
            if failures and not statuses and element.name == "testsuite":  # it could not even start
                name = paths.without_roots(element.get("name"))
                cases.append(Case(name, name, _STATUS_ELEMENTS[failures[-1].name]))
                statuses = {cases[-1].status}
            else:
                _refuse_own_failure(element, failures, statuses)
            within[element.inside(*_SUITES)] |= statuses
    return cases


def _refuse_own_failure(suite: xml.Element, marks: list[xml.Element], statuses: set[str]) -> None:
    """Raise if a suite broke outside its cases. A <failure> may just sum up those that failed."""
    for mark in marks:
        if mark.name == "error" or statuses.isdisjoint(kinds.FAILING):
            words = (mark.get("message") or "".join(mark.text)).strip().partition("\n")[0]
            raise BadReport(
                f"it says that the suite {suite.get('name')!r} did not finish: {words[:200]!r}",
                "Run the tests by themselves to see why.",
            )


def _case(element: xml.Element, marks: list[xml.Element], paths: PathResolver) -> Case:
    outer = element.inside("testsuite")
    suite = paths.without_roots(outer.get("name")) if outer else ""
    group, name = element.get("classname") or element.get("class") or suite, element.get("name")
    id = f"{group}::{name}" if group and name else group or name
    # Node gives every case the class "test", so only its suites tell it from a namesake.
    if element.get("classname") == "test" and suite not in ("test", "pytest"):
        while outer:
            id = f"{outer.get('name')}::{id}" if outer.get("name") else id
            outer = outer.inside("testsuite")
    declared = _STATUS_WORDS.get(element.get("status").lower(), "passed")
    status = min([declared, *(_STATUS_ELEMENTS[mark.name] for mark in marks)], key=_SEVERITY.index)
    if status == "failed" and _is_todo(name, marks):
        status = "skipped"
    return Case(paths.without_roots(id), suite, status)


def _is_todo(name: str, marks: list[xml.Element]) -> bool:
    """Return whether a test may fail. Converters of TAP can leave its directive in the name."""
    skips = (mark for mark in marks if mark.name == "skipped")
    reasons = (skip.get(key).lower() for skip in skips for key in ("type", "message"))
    return "todo" in reasons or _TAP_TODO.search(name) is not None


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

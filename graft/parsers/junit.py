"""Read JUnit XML, which most test runners can write."""

from collections.abc import Callable

from graft.parsers import xml
from graft.parsers.cases import SEVERITY, Cases
from graft.parsers.paths import PathResolver

# Some runners, such as CTest and GoogleTest, give a status only in an attribute.
_STATUS_WORDS = {
    **dict.fromkeys(("disabled", "skipped", "notrun", "ignored", "pending"), "skipped"),
    **dict.fromkeys(("fail", "failed", "failure"), "failed"),
    **dict.fromkeys(("error", "errored"), "error"),
}


def read(content: bytes, paths: PathResolver) -> Cases:
    cases = Cases()
    ids, statuses = cases.ids, cases.statuses
    suite = ""
    outer: list[tuple[str, int]] = []  # for each open suite, its parent and the cases before it
    broken: dict[int, str] = {}  # by depth, the open suites that have a failure of their own
    open_cases: list[int] = []

    def start_suite(attributes: xml.Attributes) -> None:
        nonlocal suite
        outer.append((suite, len(ids)))
        suite = paths.without_roots(attributes.get("name", ""))

    def end_suite() -> None:
        nonlocal suite
        status = broken.pop(len(outer), None)
        parent, before = outer.pop()
        if status and len(ids) == before:  # it could not even start
            start_case({})
            statuses[open_cases.pop()] = status
        suite = parent

    def start_case(attributes: xml.Attributes) -> None:
        name = attributes.get("name", "")
        group = attributes.get("classname") or attributes.get("class") or suite
        id = f"{group}::{name}" if group and name else group or name
        word = attributes.get("status")
        open_cases.append(len(ids))
        ids.append(paths.without_roots(id) if "/" in id else id)
        cases.suites.append(suite)
        statuses.append(_STATUS_WORDS.get(word.lower(), "passed") if word else "passed")

    def mark(status: str) -> None:
        if open_cases:
            statuses[open_cases[-1]] = min(statuses[open_cases[-1]], status, key=SEVERITY.index)
        elif status != "skipped":
            broken[len(outer)] = status

    starts = {
        "testsuite": start_suite,
        "testcase": start_case,
        "error": lambda _: mark("error"),
        "failure": lambda _: mark("failed"),
        "skipped": lambda _: mark("skipped"),
    }
    ends: dict[str, Callable[[], object]] = {"testsuite": end_suite, "testcase": open_cases.pop}
    xml.read(content, ("testsuites", "testsuite"), starts, ends)
    return cases

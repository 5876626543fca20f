"""Read JUnit XML, which most test runners can write."""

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
    suites = [("", 0)]  # for each open suite, its name and the number of cases before it
    statuses = ["passed"]  # for each open suite or case
    open_cases: list[xml.Attributes] = []

    def start_suite(attributes: xml.Attributes) -> None:
        suites.append((paths.without_roots(attributes.get("name", "")), len(cases.ids)))
        statuses.append("passed")

    def end_suite() -> None:
        (name, before), status = suites.pop(), statuses.pop()
        if status in ("error", "failed") and len(cases.ids) == before:  # it could not even start
            cases.add(name, name, status)

    def start_case(attributes: xml.Attributes) -> None:
        open_cases.append(attributes)
        word = attributes.get("status")
        statuses.append(_STATUS_WORDS.get(word.lower(), "passed") if word else "passed")

    def end_case() -> None:
        attributes, suite = open_cases.pop(), suites[-1][0]
        name = attributes.get("name", "")
        group = attributes.get("classname") or attributes.get("class") or suite
        id = f"{group}::{name}" if group and name else group or name
        cases.add(paths.without_roots(id) if "/" in id else id, suite, statuses.pop())

    def mark(status: str) -> None:
        statuses[-1] = min(statuses[-1], status, key=SEVERITY.index)

    starts = {
        "testsuite": start_suite,
        "testcase": start_case,
        "error": lambda _: mark("error"),
        "failure": lambda _: mark("failed"),
        "skipped": lambda _: mark("skipped"),
    }
    ends = {"testsuite": end_suite, "testcase": end_case}
    xml.read(content, ("testsuites", "testsuite"), starts, ends)
    return cases

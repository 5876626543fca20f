"""Merge test cases into a result, and give each an ID that does not depend on their order."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import orjson

from graft.parsers.paths import PathResolver
from graft.system import jsonio

SEVERITY = ("error", "failed", "skipped", "passed")  # the worst first


class Cases:
    """The test cases of one report, as parallel lists, which take the least memory."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self.suites: list[str] = []
        self.statuses: list[str] = []


def result(reports: Sequence[Cases], _: PathResolver) -> bytes:
    cases: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for report in reports:
        cases.update(zip(report.ids, report.statuses, strict=True))
        counts.update(report.statuses)
    if len(cases) < counts.total():
        _separate_repeats(cases, reports)
    return jsonio.dumps(
        {
            "tests": len(cases),
            "passed": counts["passed"],
            "failed": counts["failed"],
            "errors": counts["error"],
            "skipped": counts["skipped"],
            "cases": jsonio.Verbatim(orjson.dumps(cases, option=orjson.OPT_SORT_KEYS)),
        }
    )


def _separate_repeats(cases: dict[str, str], reports: Sequence[Cases]) -> None:
    """Give cases that share an ID one each: by their suite if that differs, and then by number.

    Numbers go from the worst status to the best. So the order of a run changes nothing, and one
    more failure among the repeats always shows as an ID that did not fail before.
    """
    times = Counter(id for report in reports for id in report.ids)
    repeats: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for report in reports:
        for id, suite, status in zip(report.ids, report.suites, report.statuses, strict=True):
            if times[id] > 1:
                repeats[id].append((suite, status))
    del times
    for id in repeats:
        del cases[id]
    numbers: dict[str, int] = {}
    for id in sorted(repeats):
        for name, status in _with_suites(id, repeats.pop(id)):
            numbered = name
            while numbered in cases:
                numbers[name] = numbers.get(name, 1) + 1
                numbered = f"{name} #{numbers[name]}"
            cases[numbered] = status


def _with_suites(id: str, runs: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    several = len({suite for suite, _ in runs}) > 1
    for suite, status in sorted(runs, key=lambda run: (run[0], SEVERITY.index(run[1]))):
        yield f"{suite}::{id}" if several and suite else id, status

"""Tell which of the lines that a patch adds are covered."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from graft.checks import limits
from graft.checks.verdict import Line, Reading, Verdict
from graft.errors import GraftError
from graft.git.patch import Patch
from graft.system import text, values
from graft.system.values import Number

_RANGES = ("covered_lines", "missed_lines")
_FIX_PATHS = "Have the tool measure the repository's own files, and write paths from its root."


class PatchCoverage(NamedTuple):
    measured: dict[str, int]  # by file, how many changed lines the report measures
    missed: list[Line]

    @property
    def total(self) -> int:
        return sum(self.measured.values())

    @property
    def percent(self) -> Number | None:
        if not self.total:
            return None
        return values.from_decimal(Decimal(self.total - len(self.missed)) * 100 / self.total)

    def by_group(self, group_of: Callable[[str], str]) -> dict[str, "PatchCoverage"]:
        parts: dict[str, PatchCoverage] = defaultdict(lambda: PatchCoverage({}, []))
        for path, lines in self.measured.items():
            parts[group_of(path)].measured[path] = lines
        for line in self.missed:
            parts[group_of(line.path)].missed.append(line)
        return {group: parts[group] for group in sorted(parts) if parts[group].total}


def judge(verdict: Verdict, new: Any, old: Any, found: PatchCoverage | None) -> Verdict:
    """Hold the changed lines' coverage to `min_patch`, and that of all lines to the rest."""
    check = verdict.check
    if len(check.limits) > 1:
        overall = Reading(new["percent"], old["percent"] if old else None)
        verdict = verdict._replace(overall=overall, breaches=limits.breaches(check.limits, overall))
    if found is None:
        return verdict
    too_low = limits.breaches(check.limits, Reading(found.percent), ["min_patch"])
    note = "No line that the report measures has changed."
    if found.total:
        covered = found.total - len(found.missed)
        note = f"{covered:,} of {text.plural(found.total, 'changed line')} covered."
    return verdict._replace(
        value=found.percent,
        missed=found.missed,
        breaches=[*too_low, *verdict.breaches],
        notes=[note],
    )


def measure(files: Mapping[str, Any], patch: Patch) -> PatchCoverage:
    """Return a patch's coverage. A report that cannot be matched with its lines is an error."""
    _require_ranges(files)
    _require_known_paths(files, patch)
    measured = {}
    missed: list[Line] = []
    for path in sorted(files.keys() & patch.origins.keys()):
        added = {line for hunk in patch.hunks(path) for line in hunk.new}
        hit, unhit = (_within(files[path].get(key, []), added) for key in _RANGES)
        measured[path] = len(hit | unhit)
        missed += (Line(path, line) for line in sorted(unhit - hit))
    return PatchCoverage(measured, missed)


def _within(ranges: list[list[int]], lines: set[int]) -> set[int]:
    end = max(lines, default=0)
    spans = (range(max(first, 1), min(last, end) + 1) for first, last in ranges)
    return {line for span in spans for line in span if line in lines}


def _require_ranges(files: Mapping[str, Any]) -> None:
    for path, file in files.items():
        if not _has_ranges(file):
            raise GraftError(
                f"the coverage of {path} does not say which lines are covered and which missed",
                "Read the report with `parse:`, or give each file `covered_lines` and "
                "`missed_lines`, as in [[1, 4], [9, 9]].",
            )


def _has_ranges(file: dict[str, Any]) -> bool:
    covered, missed = (file.get(key, []) for key in _RANGES)
    if not (_are_ranges(covered) and _are_ranges(missed)):
        return False
    return not file["total"] or (all(key in file for key in _RANGES) and bool(covered or missed))


def _are_ranges(ranges: Any) -> bool:
    return isinstance(ranges, list) and all(
        isinstance(each, list) and list(map(type, each)) == [int, int] and each[0] <= each[1]
        for each in ranges
    )


def _require_known_paths(files: Mapping[str, Any], patch: Patch) -> None:
    if not files:
        raise GraftError("the coverage report has no files", _FIX_PATHS)
    if all(patch.new_text(path) is None for path in files):
        paths = text.brief_list(list(files), 3)
        raise GraftError(f"no path in the coverage report is in the tree: {paths}", _FIX_PATHS)
    for path in sorted(patch.origins.keys() - files.keys()):
        tail = path
        while tail := tail.partition("/")[2]:
            if tail in files and patch.new_text(tail) is None:
                raise GraftError(
                    f"cannot tell whether {tail} in the coverage report is {path}", _FIX_PATHS
                )

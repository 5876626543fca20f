"""Tell which of the lines that a patch adds are covered."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from graft.cache.inputs import Inputs
from graft.checks import limits, picking
from graft.checks.unreported import MeasuredPlaces
from graft.checks.verdict import Line, Reading, Verdict
from graft.config.model import Check
from graft.errors import GraftError
from graft.git.patch import Patch
from graft.query.project import Project
from graft.system import jsonio, text, values
from graft.system.values import Number

_RANGES = ("covered_lines", "missed_lines")
_FIX_PATHS = "Have the tool measure the repository's own files, and write paths from its root."


class PatchCoverage(NamedTuple):
    measured: dict[str, int]  # by file, how many changed lines count
    missed: list[Line]
    unreported: Sequence[str] = ()  # the files whose lines are missed as the report lacks them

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
    notes = [note]
    if found.unreported:
        notes.append(
            f"Not in the report, so not covered: {text.brief_list(list(found.unreported))}. "
            "Add a test, or list what needs none in the check's `exclude`."
        )
    return verdict._replace(
        value=found.percent,
        missed=found.missed,
        breaches=[*too_low, *verdict.breaches],
        notes=[*verdict.notes, *notes],
    )


def measure(
    project: Project, check: Check, files: Mapping[str, Any], patch: Patch
) -> PatchCoverage:
    """Return a patch's coverage. A report that cannot be matched with its lines is an error."""
    is_excluded = _excluded(project, check)
    changed = sorted(path for path in patch.origins if not is_excluded(path))
    _require_ranges(files)
    _require_known_paths(files, changed, patch)
    places = MeasuredPlaces(files, patch)
    absent = _kept(check, [path for path in changed if path not in files and places.hold(path)])
    measured = {}
    missed: list[Line] = []
    for path in changed:
        if path in files or path in absent:
            lines = _changed_lines(path, files.get(path), patch)
            measured[path] = len(lines)
            missed += (Line(path, line) for line in sorted(lines) if not lines[line])
    return PatchCoverage(measured, missed, sorted(filter(measured.get, absent)))


def _excluded(project: Project, check: Check) -> Callable[[str], bool]:
    query = project.config.queries[check.query]
    as_inputs = query._replace(inputs=check.exclude, lines={"inputs": check.where})
    return Inputs(as_inputs, project.prefix).matches


def _kept(check: Check, paths: list[str]) -> set[str]:
    """Return those files that the check's `value` would not filter out of a report."""
    empty = {"covered": 0, "total": 1, "covered_lines": [], "missed_lines": [[1, 1]]}
    report = {"percent": 0, "covered": 0, "total": 1, "files": dict.fromkeys(paths, empty)}
    kept = set(paths)
    if paths and check.value != ".":
        with contextlib.suppress(GraftError):  # it picks the report from a larger result
            kept &= picking.pick(check, jsonio.dumps(report))["files"].keys()
    return kept


def _changed_lines(path: str, file: dict[str, Any] | None, patch: Patch) -> dict[int, bool]:
    """Return for each changed line that counts whether it is covered."""
    from graft.checks import source_code  # which loads Pygments

    if not (hunks := patch.hunks(path)):
        return {}
    origin = patch.origins[path]
    old = source_code.SourceCode(path, (patch.old_text(origin) if origin else None) or b"")
    new = source_code.SourceCode(path, patch.new_text(path) or b"")
    changed = source_code.changed_lines(old, new, hunks)
    if file is None:
        return {} if new.has_nothing_to_run else dict.fromkeys(changed - new.declarations, False)
    hit, unhit = (_within(file.get(key, []), set(new.starts)) for key in _RANGES)
    lines = {}
    has_run: dict[int, bool] = {}  # by statement, as the last of its listed lines so far says
    counted = set()
    for line, statement in new.starts.items():
        is_listed = line in hit or line in unhit
        if is_listed:
            has_run[statement] = line in hit
        if line not in changed or statement not in has_run:
            continue
        if has_run[statement]:
            counts = is_listed or statement not in counted  # so a long table outweighs nothing
        else:
            counts = line not in new.declarations
        if counts and (is_listed or line not in new.wordless):
            lines[line] = has_run[statement]
            counted.add(statement)
    return lines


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


def _require_known_paths(files: Mapping[str, Any], changed: list[str], patch: Patch) -> None:
    if not files:
        raise GraftError("the coverage report has no files", _FIX_PATHS)
    if all(patch.new_text(path) is None for path in files):
        paths = text.brief_list(list(files), 3)
        raise GraftError(f"no path in the coverage report is in the tree: {paths}", _FIX_PATHS)
    by_name = defaultdict(list)
    for written in files:
        *folders, name = re.sub(r" #\d+$", "", written).replace("\\", "/").lower().split("/")
        by_name[name].append((written, folders))
    for path in (path for path in changed if path not in files):
        *own_folders, name = path.lower().split("/")
        for written, folders in by_name[name]:
            # Whatever the tool put in front, a file keeps its name and that of its directory.
            parents = {*own_folders[-1:], *folders[-1:]} - {".", ".."}
            if len(parents) < 2 and files[written]["total"] and patch.new_text(written) is None:
                raise GraftError(
                    f"cannot tell whether {written} in the coverage report is {path}",
                    f"{_FIX_PATHS} If it is another file, add {path} to the check's `exclude`.",
                )

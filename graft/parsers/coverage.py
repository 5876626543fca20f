"""Merge the coverage of files into a result. A line is covered if any report says so."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Protocol, Self

from graft.parsers.paths import PathResolver, is_installed
from graft.parsers.report import BadReport, whole_number
from graft.system import jsonio, text

Ranges = list[tuple[int, int]]  # the first and the last line of each


class FileCoverage(Protocol):
    def merge(self, other: Self) -> None: ...

    def summary(self) -> dict[str, Any]: ...


class Lines:
    """The lines of one file that a report lists, with any repeats."""

    __slots__ = ("covered", "missed")

    def __init__(self) -> None:
        self.covered, self.missed = array("I"), array("I")

    def add(self, line: str, hits: str) -> None:
        try:
            (self.covered if hits != "0" and float(hits) > 0 else self.missed).append(int(line))
        except (ValueError, OverflowError):
            if whole_number(line, "line number") >> 32:
                raise BadReport(f"{line.strip()} is too large for a line number") from None
            raise BadReport(f"{hits[:40]!r} is not a number of hits") from None

    def merge(self, other: Self) -> None:
        self.covered += other.covered
        self.missed += other.missed

    def summary(self) -> dict[str, Any]:
        covered = set(self.covered)
        missed = set(self.missed) - covered
        return file_summary(
            len(covered), len(covered) + len(missed), _ranges(covered), _ranges(missed)
        )


def _ranges(lines: set[int]) -> Ranges:
    ordered = sorted(lines)
    firsts = [line for line in ordered if line - 1 not in lines]
    return list(zip(firsts, [line for line in ordered if line + 1 not in lines], strict=True))


def file_summary(covered: int, total: int, hit: Ranges, missed: Ranges) -> dict[str, Any]:
    return {"covered": covered, "total": total, "covered_lines": hit, "missed_lines": missed}


def renamed(
    files: Mapping[str, FileCoverage], resolved: Mapping[str, str], paths: PathResolver
) -> list[tuple[str, FileCoverage]]:
    """Return each file under its path from the repository's root. None may mean several files."""
    lost = [name for name in files if not paths.has(resolved[name])]
    endings = {}
    for name in lost:
        steps = [step for step in name.replace("\\", "/").split("/") if step.strip(".")]
        if not paths.is_absolute(name):
            endings[name] = "/".join(steps)
        elif len(lost) == len(files):  # or else it lies outside the checkout that the others show
            endings[name] = "/".join(steps[-2:])
    candidates = paths.ending_with(set(endings.values()))
    placed = {
        name: only_one(name, candidates[ending], paths)
        for name, ending in endings.items()
        if len(candidates.get(ending, ())) > 1
        and not is_installed(resolved[name])
        and files[name].summary()["total"]
    }
    return [(placed.get(name) or resolved[name], file) for name, file in files.items()]


def only_one(written: str, candidates: Collection[str], paths: PathResolver) -> str | None:
    """Return the file that a path means, if any. To guess could merge two files' lines."""
    found = paths.near_report(candidates) or list(candidates)
    if len(found) > 1:
        raise BadReport(
            f"its {written} could be any of {text.brief_list(sorted(found), 3)}",
            "Have the tool write paths from the repository's root, or give each package a report "
            "in a directory of the package's name, such as $GRAFT_OUTPUT/packages/api/.",
        )
    return found[0] if found else None


def result(reports: Sequence[Iterable[tuple[str, FileCoverage]]], _: PathResolver) -> bytes:
    parts = defaultdict(list)
    for report in reports:
        for path, file in report:
            parts[path].append(file)
    covered = total = 0
    files = {}
    for path in sorted(parts):
        file, *others = parts[path]
        for other in others:
            file.merge(other)
        summary = file.summary()
        covered += summary["covered"]
        total += summary["total"]
        # As objects, the ranges of all files would take ten times the memory. The copy drops
        # the spare room of orjson's buffer.
        files[path] = jsonio.Verbatim(bytes(memoryview(jsonio.dumps(summary))))
    percent = 100 * covered / total if total else None
    return jsonio.dumps({"percent": percent, "covered": covered, "total": total, "files": files})

"""Read the profile of `go test -coverprofile`, which counts statements in blocks."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, Self

from graft.parsers import coverage, text
from graft.parsers.coverage import Ranges
from graft.parsers.paths import PathResolver
from graft.parsers.report import CUT_SHORT, BadReport

_MODE = re.compile(r"mode:\s*(?:set|count|atomic)")
_BLOCK = re.compile(r"(\d{1,9})\.(\d{1,9}),(\d{1,9})\.(\d{1,9})\s+(\d{1,9})\s+(\d+)", re.A)
_MODULE = re.compile(r'^[ \t]*module\b[\s(]*["`]?([^\s"`]+)', re.M)


class Blocks:
    """The blocks of one file, by first line and column, last line and column, and statements."""

    def __init__(self) -> None:
        self.all: set[tuple[int, ...]] = set()
        self.covered: set[tuple[int, ...]] = set()

    def merge(self, other: Self) -> None:
        self.all |= other.all
        self.covered |= other.covered

    def summary(self) -> dict[str, Any]:
        covered = _line_ranges(self.covered)
        return coverage.file_summary(
            sum(block[4] for block in self.covered),
            sum(block[4] for block in self.all),
            covered,
            _without(_line_ranges(self.all), covered),
        )


def _line_ranges(blocks: Iterable[tuple[int, ...]]) -> Ranges:
    ranges: Ranges = []
    for first, last in sorted((block[0], max(block[0], block[2])) for block in blocks):
        if ranges and first <= ranges[-1][1] + 1:
            ranges[-1] = ranges[-1][0], max(last, ranges[-1][1])
        else:
            ranges.append((first, last))
    return ranges


def _without(ranges: Ranges, holes: Ranges) -> Ranges:
    """Return what is left of `ranges`. Each hole must lie within one of them."""
    firsts = sorted([first for first, _ in ranges] + [last + 1 for _, last in holes])
    lasts = sorted([last for _, last in ranges] + [first - 1 for first, _ in holes])
    return [(first, last) for first, last in zip(firsts, lasts, strict=True) if first <= last]


def read(content: bytes, paths: PathResolver) -> list[tuple[str, coverage.FileCoverage]]:
    lines = [line.strip() for line in text.lines(content)]
    if not _MODE.fullmatch(next(filter(None, lines), "")):
        raise BadReport(
            "it does not start with `mode: set`, `mode: count` or `mode: atomic`",
            'Run `go test -coverprofile="$GRAFT_OUTPUT/cover.out" ./...`.',
        )
    files: dict[str, Blocks] = defaultdict(Blocks)
    for number, line in enumerate(lines, 1):
        name, _, rest = line.rpartition(":")
        if name and (match := _BLOCK.fullmatch(rest)):
            block = tuple(map(int, match.groups()[:5]))
            files[name].all.add(block)
            if match[6].strip("0"):
                files[name].covered.add(block)
        elif line and not _MODE.fullmatch(line):  # profiles are often joined with `cat`
            if number == len(lines):
                raise BadReport(f"line {number} is cut short", CUT_SHORT)
            raise BadReport(f"line {number} is not a block of statements: {line[:60]!r}")
    return coverage.renamed(files, _resolve(list(files), paths), paths)


def _resolve(names: list[str], paths: PathResolver) -> dict[str, str]:
    """Turn import paths into files, by the `module` line of each go.mod."""
    modules = defaultdict(list)
    for path in paths.ending_with({"go.mod"}).get("go.mod", []):
        if match := _MODULE.search(text.decode(paths.tree.read(path) or b"")):
            modules[match[1]].append(path.removesuffix("go.mod"))
    # Outside a module, Go writes "_" and the absolute path, or else a path below GOPATH.
    plain = {name: name[1:] if name.startswith("_/") else name for name in names}
    if not modules:
        plain = {name: _from_gopath(path, paths) for name, path in plain.items()}
    others = paths.find_all(p for p in plain.values() if p[0] == "." or paths.is_absolute(p))
    return {
        name: _in_module(name, modules, paths) or others.get(path) or paths.below_root(path) or name
        for name, path in plain.items()
    }


def _from_gopath(path: str, paths: PathResolver) -> str:
    return path if path[0] == "." or paths.is_absolute(path) else f"/GOPATH/src/{path}"


def _in_module(name: str, modules: dict[str, list[str]], paths: PathResolver) -> str | None:
    module = name[:4096]  # no path is longer, and each step copies it
    while (module := posixpath.dirname(module)).strip("/"):
        files = [directory + name[len(module) + 1 :] for directory in modules.get(module, ())]
        if found := [path for path in files if paths.tree.has(path)]:
            found = [path for path in found if path.startswith(paths.directory)] or found
            return coverage.only_one(name, found, paths)
    return None

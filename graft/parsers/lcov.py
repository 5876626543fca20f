"""Read LCOV tracefiles, as lcov, llvm-cov, c8, Istanbul and coverage.py write them."""

import re
from collections import defaultdict

from graft.parsers import coverage, text
from graft.parsers.paths import PathResolver
from graft.parsers.report import CUT_SHORT, BadReport

_OTHER_LINE = re.compile(r"[A-Z]{2,}:|#|$")


def read(content: bytes, paths: PathResolver) -> list[tuple[str, coverage.FileCoverage]]:
    files: dict[str, coverage.Lines] = defaultdict(coverage.Lines)
    current: coverage.Lines | None = None
    lines = text.lines(content)
    for number, line in enumerate(map(str.strip, lines), 1):
        if line.startswith("DA:"):
            fields = line[3:].split(",")
            if current is None:
                raise BadReport(f"line {number} has `DA:` outside any file's record")
            if len(fields) < 2 or not fields[1]:
                raise BadReport(f"line {number} is cut short", CUT_SHORT)
            current.add(fields[0], fields[1])
        elif line.startswith(("SF:", "KF:")):
            if current is not None:
                raise BadReport(f"the record before line {number} is cut short", CUT_SHORT)
            current = files[line[3:].strip()]
        elif line == "end_of_record":
            current = None
        elif not _OTHER_LINE.match(line):
            if files and number == len(lines):
                raise BadReport(f"line {number} is cut short", CUT_SHORT)
            raise BadReport(f"line {number} is not LCOV: {line[:60]!r}")
    if current is not None:
        raise BadReport("it is cut short: the last file has no `end_of_record`", CUT_SHORT)
    if not files:
        raise BadReport("it names no file with `SF:`")
    return coverage.renamed(files, paths.resolve_all(files), paths)

"""Merge findings into a result: sorted, and with paths from the repository's root."""

from collections import defaultdict
from collections.abc import Sequence

from graft.parsers.paths import PathResolver
from graft.system import jsonio

# A finding's line, column, rule, level and message. What is unknown is -1 or "", so rows sort.
FindingRow = tuple[int, int, str, str, str]
ByPath = dict[str, list[FindingRow]]  # by the path as written, or ""


def result(reports: Sequence[ByPath], paths: PathResolver) -> bytes:
    files: ByPath = defaultdict(list)
    for report in reports:
        resolved = paths.resolve_all(filter(None, report))
        for written, rows in report.items():
            files[resolved.get(written, "")] += rows
    findings = [
        {
            "path": path or None,
            "line": line if line > 0 else None,
            "column": column if column >= 0 else None,
            "rule": rule or None,
            "level": level or None,
            "message": paths.without_roots(message) if message else None,
        }
        for path in sorted(files)
        for line, column, rule, level, message in sorted(files[path])
    ]
    return jsonio.dumps({"count": len(findings), "findings": findings})

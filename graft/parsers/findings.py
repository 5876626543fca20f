"""Merge findings into a result: sorted, and with paths from the repository's root."""

import io
from collections import defaultdict
from collections.abc import Sequence

from graft.parsers.paths import PathResolver
from graft.system import jsonio

# A finding's line, column, rule, level and message. What is unknown is -1 or "", so rows sort.
Row = tuple[int, int, str, str, str]
ByPath = dict[str, list[Row]]  # by the path as written, or ""

_BATCH = 5000


def result(reports: Sequence[ByPath], paths: PathResolver) -> bytes:
    files: ByPath = defaultdict(list)
    for report in reports:
        resolved = paths.resolve_all(filter(None, report))
        while report:
            written, rows = report.popitem()
            files[resolved.get(written, "")] += rows
    document, separator = io.BytesIO(), b""  # whose `getvalue` makes no copy
    document.write(b'{"count":%d,"findings":[' % sum(map(len, files.values())))
    for path in sorted(files):
        rows = sorted(files.pop(path))
        for start in range(0, len(rows), _BATCH):  # all at once would take five times the memory
            batch = [
                {
                    "path": path or None,
                    "line": line if line > 0 else None,
                    "column": column if column >= 0 else None,
                    "rule": rule or None,
                    "level": level or None,
                    "message": paths.without_roots(message) if "/" in message else message or None,
                }
                for line, column, rule, level, message in rows[start : start + _BATCH]
            ]
            document.writelines((separator, jsonio.dumps(batch)[1:-1]))
            separator = b","
    document.write(b"]}")
    return document.getvalue()

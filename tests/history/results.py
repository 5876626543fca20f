"""Results of the three kinds, as JSON text for `series`."""

import json


def findings(*found):
    """Each finding is (path, line, rule)."""
    listed = [
        {"path": path, "line": line, "rule": rule, "message": f"about {rule}"}
        for path, line, rule in found
    ]
    return json.dumps({"count": len(listed), "findings": listed})


def cases(statuses):
    count = list(statuses.values()).count
    numbers = {name: count(name.removesuffix("s")) for name in ("passed", "failed", "errors")}
    return json.dumps(
        {"tests": len(statuses), **numbers, "skipped": count("skipped"), "cases": statuses}
    )


def coverage(files, first_line=1):
    """`files` has (covered, total) by path."""
    covered, total = map(sum, zip(*files.values(), strict=True))
    listed = {
        path: {"covered": hit, "total": size, "covered_lines": [[first_line, first_line + hit - 1]]}
        for path, (hit, size) in files.items()
    }
    percent = 100 * covered / total
    return json.dumps({"percent": percent, "covered": covered, "total": total, "files": listed})

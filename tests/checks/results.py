"""Results of the three kinds, for a query that prints the file `n`, and the verdicts on them."""

import json

from tests.support import COUNT


def define(repo, **checks):
    repo.define({"n": COUNT + "cat n"}, checks={k: {"query": "n", **v} for k, v in checks.items()})


def findings(*rows):
    listed = [dict(zip(("path", "line", "rule", "message"), row, strict=True)) for row in rows]
    return json.dumps({"count": len(listed), "findings": listed})


def cases(**statuses):
    count = list(statuses.values()).count
    totals = {name: count(name.removesuffix("s")) for name in ("passed", "failed", "errors")}
    return json.dumps(
        {"tests": len(statuses), **totals, "skipped": count("skipped"), "cases": statuses}
    )


def coverage(files):
    """`files` gives each path a mark for each line: + covered, - missed, and . not measured."""
    entries = {
        path: {
            "covered": marks.count("+"),
            "total": len(marks.replace(".", "")),
            "covered_lines": [[at, at] for at, mark in enumerate(marks, 1) if mark == "+"],
            "missed_lines": [[at, at] for at, mark in enumerate(marks, 1) if mark == "-"],
        }
        for path, marks in files.items()
    }
    covered, total = (sum(each[key] for each in entries.values()) for key in ("covered", "total"))
    percent = 100 * covered / total if total else None
    return json.dumps({"percent": percent, "covered": covered, "total": total, "files": entries})


def source(*names):
    return "".join(f"{name} = compute('{name}')\n" for name in names)


def check(repo, *args, **options):
    return repo.graft("state", "check", *args, **options)


def verdicts(repo, *args, **options):
    done = check(repo, "--format=json", *args, **options)
    return {each["check"]: each for each in json.loads(done.stdout)}


def in_every_format(repo, *args, **options):
    """What `check` prints for people in each format, without Markdown's escapes."""
    formats = ("table", "markdown", "github", "gitlab")
    shown = (check(repo, "--format", each, *args, **options).stdout for each in formats)
    return [text.replace("\\", "") for text in shown]


def dashboard(repo):
    page = repo.path.parent / "report.html"
    repo.graft("state", "report", "--all", "-o", page)
    return page.read_text()

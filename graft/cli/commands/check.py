"""`graft state check`."""

import argparse
import os
from typing import Any

from graft.checks import gate
from graft.cli.output import tables, terminal
from graft.cli.output.terminal import Console, styled
from graft.errors import GraftError
from graft.query.project import open_project
from graft.system.text import brief_list, plural, printable

_COLOURS = {"pass": "green", "fail": "red", "error": "yellow"}


def check(args: argparse.Namespace) -> int:
    with open_project(os.getcwd(), args.config, Console()) as project:
        verdicts = gate.run(project, args.checks, args.base)
    if args.format == "json":
        terminal.write(tables.json_rows(map(_as_json, verdicts), "json"))
    else:
        terminal.print_lines(*lines_of(verdicts, args.format == "markdown"))
    stopped: dict[tuple[str, str, str], list[str]] = {}
    for verdict in verdicts:
        if error := verdict.error:
            problem = error.cause, error.remedy, error.details
            stopped.setdefault(problem, []).append(verdict.check.name)
    for (cause, *rest), names in stopped.items():
        terminal.write_stderr(
            terminal.format_error(GraftError(f"check {brief_list(names)}: {cause}", *rest))
        )
    statuses = {verdict.status for verdict in verdicts}
    return 1 if "error" in statuses else 3 if "fail" in statuses else 0


def _as_json(verdict: gate.Verdict) -> dict[str, Any]:
    return {
        "check": verdict.check.name,
        "query": verdict.check.query,
        "description": verdict.check.description,
        "status": verdict.status,
        "value": verdict.value,
        "base": verdict.base,
        "base_commit": verdict.base_commit,
        "delta": verdict.delta,
        "breaches": [breach._asdict() for breach in verdict.breaches],
        **({"error": verdict.error.summary} if verdict.error else {}),
        **({"incomplete": True} if verdict.incomplete else {}),
    }


def numbers_of(verdict: gate.Verdict) -> list[str]:
    """Return the cells for the value, the base and the delta."""
    sides = ("" if each is None else tables.brief(each) for each in (verdict.value, verdict.base))
    return [*sides, tables.signed(verdict.delta)]


def limits_of(verdict: gate.Verdict) -> list[str]:
    """Describe each broken limit or, if none is broken, all the limits."""
    broken = [f"{b.limit} {b.allowed} broken by {tables.brief(b.by)}" for b in verdict.breaches]
    return broken or [", ".join(f"{name} {limit}" for name, limit in verdict.check.limits.items())]


def lines_of(verdicts: list[gate.Verdict], markdown: bool) -> list[str]:
    head = ["result", "check", "value", "base", "delta", "limit"]
    rows = []
    for each in verdicts:
        first, *more = ["; ".join(limits_of(each))] if markdown else limits_of(each)
        status = each.status if each.status == "pass" else each.status.upper()
        rows.append([status, printable(each.check.name), *numbers_of(each), first])
        rows += ([*[""] * 5, limit] for limit in more)
    if markdown:
        lines = list(tables.markdown(head, rows, (2, 3, 4)))
    else:
        lines = tables.table(head, rows, (2, 3, 4), whole=(5,))
        for at, row in enumerate(rows, 1):
            if status := row[0]:
                lines[at] = styled(status, _COLOURS[status.lower()]) + lines[at][len(status) :]
    return [*lines, "", tally(verdicts)]


def tally(verdicts: list[gate.Verdict]) -> str:
    passed = sum(verdict.status == "pass" for verdict in verdicts)
    base = next((each.base_commit for each in verdicts if each.base_commit), None)
    against = f", against the base {base[:7]}" if base else ""
    missing = " Files were missing from the tree." if any(v.incomplete for v in verdicts) else ""
    return f"{passed} of {plural(len(verdicts), 'check')} passed{against}.{missing}"

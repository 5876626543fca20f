"""`graft state check`."""

import argparse
import os
from typing import Any

from graft.checks import gate
from graft.cli.output import checks, tables, terminal
from graft.cli.output.terminal import Console
from graft.errors import GraftError
from graft.query.project import open_project
from graft.system.text import brief_list


def check(args: argparse.Namespace) -> int:
    with open_project(os.getcwd(), args.config, Console()) as project:
        verdicts = gate.run(project, args.checks, args.base)
    if args.format == "json":
        terminal.write(tables.json_rows(map(_as_json, verdicts), "json"))
    else:
        terminal.print_lines(*checks.table(verdicts, args.format == "markdown"))
    names_by_error: dict[tuple[str, ...], list[str]] = {}
    for verdict in verdicts:
        if error := verdict.error:
            parts = error.cause, error.remedy, error.details
            names_by_error.setdefault(parts, []).append(verdict.check.name)
    for (cause, *rest), names in names_by_error.items():
        error = GraftError(f"check {brief_list(names)}: {cause}", *rest)
        terminal.write_stderr(terminal.format_error(error))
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

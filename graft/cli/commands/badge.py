"""`graft state badge`."""

import argparse
import os

from graft.checks import gate
from graft.checks.verdict import worst_status
from graft.cli.output import terminal
from graft.cli.output.terminal import Console
from graft.query.evaluation import Evaluation, Options
from graft.query.project import open_project
from graft.query.subject import find_staged, find_subject
from graft.report.badge import draw, headline
from graft.system import display, jqlang, jsonio, values


def badge(args: argparse.Namespace) -> None:
    if args.jq is not None:
        jqlang.check(args.jq)
    console, verdicts = Console(), []
    with open_project(os.getcwd(), args.config, console) as project:
        query = project.config.query(args.name)
        checks = project.config.checks_of(query.name)
        # Measure the value where the checks will, so that the command runs once for both.
        isolated = any(check.relative for check in checks) and not args.cached
        if args.staged:
            subject = find_staged(project)
        else:
            subject = find_subject(project, args.commit, isolated, accepts_provisional=not checks)
        result = Evaluation(project, subject, Options(cached_only=args.cached)).answer(query)
        data = jsonio.loads(values.jq_value(args.jq, result.json))
        value = headline(data, display.unit_after(args.jq, query.unit))
        if names := [check.name for check in checks]:
            verdicts = gate.run(project, names, args.base, args.cached, args.staged, args.commit)
    for verdict in verdicts:
        if error := verdict.error:
            console.warn(f"check {verdict.check.name}: {error.summary.rstrip('.')}. {error.remedy}")
    label = query.name if args.label is None else args.label
    terminal.print_lines(draw(label, value, worst_status(verdicts)))

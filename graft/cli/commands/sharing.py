"""`graft state push` and `pull`."""

import argparse
import os

from graft.cli.output import terminal
from graft.query.project import open_project
from graft.sharing.pull import pull as pull_results
from graft.sharing.push import push as push_results
from graft.system.text import plural


def _remote(args: argparse.Namespace) -> str | None:
    if args.local and args.remote:
        args.usage_error("--local takes no remote")
    return None if args.local else str(args.remote or "origin")


def push(args: argparse.Namespace) -> int:
    remote, project = _remote(args), open_project(os.getcwd(), args.config, terminal.Console())
    with project.reporter.busy("pushing results"):
        count = push_results(project, remote)
    if args.json:
        terminal.print_json({"pushed": count})
    else:
        done = "Pushed {}." if remote else "Wrote {} under refs/notes/graft/."
        terminal.print_lines(done.format(plural(count, "new result")))
    return 0


def pull(args: argparse.Namespace) -> int:
    remote, project = _remote(args), open_project(os.getcwd(), args.config, terminal.Console())
    with project.reporter.busy("pulling results"):
        counts = pull_results(project, remote)
    if args.json:
        terminal.print_json(counts._asdict())
        return 0
    others = (
        (counts.present, "already cached"),
        (counts.unusable, "expired or of another definition"),
        (counts.malformed, "malformed"),
    )
    rest = "".join(f"; {count:,} {what}" for count, what in others if count)
    terminal.print_lines(f"Pulled {plural(counts.pulled, 'new result')}{rest}.")
    return 0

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


def push(args: argparse.Namespace) -> None:
    remote, project = _remote(args), open_project(os.getcwd(), args.config, terminal.Console())
    with project.reporter.busy("pushing results"):
        count = push_results(project, remote)
    done = "Pushed {}." if remote else "Wrote {} under refs/notes/graft/."
    terminal.print_either(args.json, {"pushed": count}, [done.format(plural(count, "new result"))])


def pull(args: argparse.Namespace) -> None:
    remote, project = _remote(args), open_project(os.getcwd(), args.config, terminal.Console())
    with project.reporter.busy("pulling results"):
        counts = pull_results(project, remote)
    reasons = "already cached", "expired or of another definition", "malformed"
    skipped = zip((counts.present, counts.unusable, counts.malformed), reasons, strict=True)
    rest = "".join(f"; {count:,} {reason}" for count, reason in skipped if count)
    sentence = f"Pulled {plural(counts.pulled, 'new result')}{rest}."
    terminal.print_either(args.json, counts._asdict(), [sentence])

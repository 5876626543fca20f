"""`graft tidy`."""

import argparse

from graft.cli.commands.work_session import cell, reply, session
from graft.system.text import plural
from graft.work.tidy import tidy as tidy_state


def tidy(args: argparse.Namespace) -> int:
    with session(args, create=False, dry_run=args.dry_run) as store:
        done = tidy_state(store, args.idle, args.archived, args.settled, args.ended)
    done.dry_run = args.dry_run
    would = ("Would archive", "Would delete", "Would prune")
    archived, deleted, pruned = would if args.dry_run else ("Archived", "Deleted", "Pruned")
    lines = [f"{archived} the idle workflow {name}" for name in done.archived]
    lines += (f"{deleted} {file}" for file in done.deleted)
    lines += (f"{pruned} {id}" for id in done.pruned_feedback)
    if done.pruned_log_lines:
        lines.append(f"{pruned} {plural(done.pruned_log_lines, 'log line')}")
    hint = "`graft worktree remove` removes it"
    lines += (f"The worktree {each.change} is {each.status}; {hint}" for each in done.worktrees)
    return reply(args, done, map(cell, lines or ["Nothing to tidy."]))

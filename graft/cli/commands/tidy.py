"""`graft tidy`."""

import argparse
from typing import Any

from graft.cli.commands.work_session import reply, session, words
from graft.system.text import plural
from graft.work import upkeep


def tidy(args: argparse.Namespace) -> int:
    with session(args, create=False, dry=args.dry_run) as store:
        done: dict[str, Any] = upkeep.tidy(
            store, args.idle, args.archived, args.settled, args.ended
        )
    verbs = (
        ("Would archive", "Would delete", "Would prune")
        if args.dry_run
        else ("Archived", "Deleted", "Pruned")
    )
    lines = [
        *(f"{verbs[0]} the idle workflow {name}" for name in done["archived"]),
        *(f"{verbs[1]} {file}" for file in done["deleted"]),
        *(f"{verbs[2]} {id}" for id in done["pruned_feedback"]),
        *(
            f"{verbs[2]} {plural(count, 'log line')}"
            for count in [done["pruned_log_lines"]]
            if count
        ),
        *(
            f"The worktree {each['change']} is {each['status']}; `graft worktree remove` removes it"
            for each in done["worktrees"]
        ),
    ]
    return reply(args, done | {"dry_run": args.dry_run}, map(words, lines or ["Nothing to tidy."]))

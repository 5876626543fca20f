"""`graft worktree`."""

import argparse

from graft.cli.commands.work_session import cell, confirm, reading, reply, session
from graft.cli.output import tables
from graft.work.worktrees import actions, merge_status, registry


def add(args: argparse.Namespace) -> None:
    with session(args) as store:
        entry = actions.add(store, args.change, args.pr, args.base)
    confirm(args, registry.view(args.change, entry), str(entry.path))


def list_worktrees(args: argparse.Namespace) -> None:
    with reading(args) as store:
        merge_status.verify(store, merge_status.GitHubAnswers({}, {}))
        views = [registry.view(change, entry) for change, entry in registry.entries(store).items()]
    rows = [list(map(cell, (v.change, v.status, v.branch, v.mr, v.path))) for v in views]
    head = ["change", "status", "branch", "pr", "path"]
    reply(args, views, tables.table(head, rows, whole=(0, 4)) if rows else ["No worktrees."])


def remove(args: argparse.Namespace) -> None:
    with session(args) as store:
        entry = actions.remove(store, args.change, args.force)
    sentence = f"{args.change}: removed; the branch {entry.branch} stays"
    confirm(args, registry.view(args.change, entry), sentence)

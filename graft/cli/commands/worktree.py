"""`graft worktree`."""

import argparse

from graft.cli.commands.work_session import confirm, reply, session, words
from graft.cli.output import tables
from graft.work import drift, registry, worktrees


def add(args: argparse.Namespace) -> int:
    with session(args) as store:
        entry = worktrees.add(store, args.change, args.pr, args.base)
    return confirm(args, {"change": args.change, **entry}, str(entry["path"]))


def list_worktrees(args: argparse.Namespace) -> int:
    with session(args, create=False) as store:
        drift.verify(store, {})
        views = [{"change": change, **entry} for change, entry in registry.entries(store).items()]
    fields = ("change", "status", "branch", "mr", "path")
    rows = [[words(view.get(field)) for field in fields] for view in views]
    head = ["change", "status", "branch", "pr", "path"]
    return reply(args, views, tables.table(head, rows, whole=(0, 4)) if rows else ["No worktrees."])


def remove(args: argparse.Namespace) -> int:
    with session(args) as store:
        entry = worktrees.remove(store, args.change, args.force)
    sentence = f"{args.change}: removed; the branch {entry.get('branch')} stays"
    return confirm(args, {"change": args.change, **entry}, sentence)

"""`graft context`."""

import argparse

from graft.cli.commands.work_session import confirm, reply, session, typed, words
from graft.cli.output import terminal
from graft.errors import GraftError
from graft.work import context, drift, names, registry
from graft.work.feedback import Feedback
from graft.work.store import Record, Store, listed


def _change(args: argparse.Namespace, store: Store) -> str | None:
    drift.discover(store)
    own = registry.change_here(store)
    change: str | None = args.change or (own and own.replace("/", "-"))
    return change


def add(args: argparse.Namespace) -> int:
    additions = {"decisions_made": args.decision, "files_touched": args.file, "notes": args.note}
    if not (args.preference or args.pattern or any(additions.values())):
        args.usage_error("give something to add, such as --note TEXT or --preference TEXT")
    with session(args) as store:
        change = _change(args, store)
        if any(additions.values()):
            if change is None:
                raise GraftError("this is no change's worktree", "Name the change to add it to.")
            context.add_to_change(store, change, additions)
        if args.preference or args.pattern:
            source = args.from_feedback and Feedback(store).get(args.from_feedback)["id"]
            context.add_shared(store, args.preference, source, typed(args.pattern))
        view = _context(store, change)
    return confirm(args, view, "Added.")


def show(args: argparse.Namespace) -> int:
    with session(args, create=False) as store:
        if args.change:
            names.check(args.change, "change", ("shared",))
        view = _context(store, _change(args, store))
    shared, own = view["shared"], view["change"] or {}
    discovered = listed(shared["user_preferences"].get("discovered"))
    sections = {
        "Preferences": [
            each.get("preference") if isinstance(each, dict) else each for each in discovered
        ],
        "Patterns": [f"{key} = {words(value)}" for key, value in shared["common_patterns"].items()],
        **{
            f"{title} of {words(own.get('change_name'))}": own.get(key, [])
            for title, key in (
                ("Decisions", "decisions_made"),
                ("Files", "files_touched"),
                ("Notes", "notes"),
            )
        },
        "Changes with context": [] if own else view["changes"],
    }
    lines = [
        line
        for title, items in sections.items()
        if items
        for line in (terminal.styled(title, "bold"), *(f"  {words(item)}" for item in items))
    ]
    return reply(args, view, lines or ["No context yet."])


def _context(store: Store, change: str | None) -> Record:
    return {
        "shared": store.open(*context.SHARED),
        "change": context.of_change(store, change) if change else None,
        "changes": context.changes(store),
    }

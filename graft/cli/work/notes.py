"""`graft feedback` and `graft context`."""

import argparse
import contextlib
from collections.abc import Iterator

from graft.cli import tables, terminal
from graft.cli.work import confirm, reply, session, words
from graft.errors import GraftError
from graft.work import context, drift, names, registry, workflows
from graft.work.feedback import Feedback
from graft.work.store import Record, Store, listed


@contextlib.contextmanager
def _feedback(args: argparse.Namespace, create: bool = True) -> Iterator[Feedback]:
    with session(args, create) as store:
        drift.discover(store)
        yield Feedback(store)


def add_feedback(args: argparse.Namespace) -> int:
    fields = {
        "source": args.source or ("mr-comment" if args.pr else "conversation"),
        "mr_number": args.pr,
        "user_said": args.quote,
        "affected_specs": args.spec,
        "affected_worktrees": args.worktree,
        "proposed_update": args.propose,
    }
    with _feedback(args) as log:
        for change in set(args.worktree) - set(registry.entries(log.store)):
            terminal.Console().warn(f"the change '{change}' has no worktree yet")
        entry = log.add(args.pattern, fields)
    return confirm(args, log.view(entry), entry["id"])


def list_feedback(args: argparse.Namespace) -> int:
    with _feedback(args, create=False) as log:
        entries = [each for each in log.entries if not args.pending or log.is_pending_here(each)]
    views = [view for view in map(log.view, entries) if args.status in (None, view["status"])]
    rows = [
        [
            *(words(view.get(key)) for key in ("id", "status", "pattern")),
            words(", ".join(view["pending_in"])),
        ]
        for view in views
    ]
    lines = tables.table(["id", "status", "pattern", "pending in"], rows, whole=(0,))
    return reply(
        args, views, lines if rows else ["No feedback" + " is pending here" * args.pending + "."]
    )


def apply_feedback(args: argparse.Namespace) -> int:
    with _feedback(args) as log:
        log.apply(entry := log.get(args.id))
    view = log.view(entry)
    rest = f"; still pending in {', '.join(view['pending_in'])}" if view["pending_in"] else ""
    return confirm(args, view, f"{entry['id']}: applied here{rest}")


def mark_feedback(args: argparse.Namespace) -> int:
    with _feedback(args) as log:
        log.mark(entry := log.get(args.id), args.status)
    return confirm(args, log.view(entry), f"{entry['id']}: {args.status}")


def _change(args: argparse.Namespace, store: Store) -> str | None:
    drift.discover(store)
    own = registry.change_here(store)
    change: str | None = args.change or (own and own.replace("/", "-"))
    return change


def add_context(args: argparse.Namespace) -> int:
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
            patterns = {key: workflows.typed(value) for key, value in args.pattern}
            source = args.from_feedback and Feedback(store).get(args.from_feedback)["id"]
            context.add_shared(store, args.preference, source, patterns)
        view = _context(store, change)
    return confirm(args, view, "Added.")


def show_context(args: argparse.Namespace) -> int:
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

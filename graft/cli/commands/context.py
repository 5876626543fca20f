"""`graft context`."""

import argparse
from typing import Any

from graft.cli.commands.work_session import cell, confirm, parse_values, reading, reply, session
from graft.cli.output import terminal
from graft.errors import GraftError
from graft.work import context, names
from graft.work.feedback import FeedbackLog
from graft.work.records import Record, as_list
from graft.work.store import Store
from graft.work.worktrees import drift, registry


class _View(Record):
    shared: context.SharedContext
    change: context.ChangeContext | None
    changes: list[str]


def _chosen_change(args: argparse.Namespace, store: Store) -> str | None:
    drift.discover(store)
    own = registry.change_here(store)
    return args.change or (own and own.replace("/", "-"))


def add(args: argparse.Namespace) -> None:
    for_change = {"decisions_made": args.decision, "files_touched": args.file, "notes": args.note}
    if not (args.preference or args.pattern or any(for_change.values())):
        args.usage_error("give something to add, such as --note TEXT or --preference TEXT")
    with session(args) as store:
        change = _chosen_change(args, store)
        if any(for_change.values()):
            if change is None:
                raise GraftError("this is no change's worktree", "Name the change to add it to.")
            own = vars(context.of_change(store, change))
            for key, texts in for_change.items():
                own[key] += [text for text in dict.fromkeys(texts) if text not in own[key]]
        if args.preference or args.pattern:
            source = args.from_feedback and FeedbackLog(store).get(args.from_feedback).id
            context.add_shared(store, args.preference, source, parse_values(args.pattern))
        view = _view(store, change)
    confirm(args, view, "Added.")


def show(args: argparse.Namespace) -> None:
    with reading(args) as store:
        if args.change:
            names.check_file_name(args.change, "change", ("shared",))
        view = _view(store, _chosen_change(args, store))
    known = as_list(view.shared.user_preferences.get("discovered"))
    sections: dict[str, list[Any]] = {
        "Preferences": [each.get("preference") if type(each) is dict else each for each in known],
        "Patterns": [f"{key} = {cell(each)}" for key, each in view.shared.common_patterns.items()],
    }
    if own := view.change:
        sections[f"Decisions of {cell(own.change_name)}"] = own.decisions_made
        sections[f"Files of {cell(own.change_name)}"] = own.files_touched
        sections[f"Notes of {cell(own.change_name)}"] = own.notes
    else:
        sections["Changes with context"] = view.changes
    lines = []
    for title in filter(sections.get, sections):
        lines += [terminal.styled(title, "bold"), *(f"  {cell(each)}" for each in sections[title])]
    reply(args, view, lines or ["No context yet."])


def _view(store: Store, change: str | None) -> _View:
    shared, own = store.open(context.SHARED), context.of_change(store, change) if change else None
    return _View(shared=shared, change=own, changes=context.changes(store))

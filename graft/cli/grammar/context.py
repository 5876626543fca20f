"""`graft context`."""

from graft.cli.grammar.base import Parser, add_pairs, add_repeated, work_command


def declare(group: Parser) -> None:
    group.explain(
        "Preferences and patterns are shared; decisions, files and notes belong to one change.",
        examples=[("What is known here?", "graft context show")],
    )
    show = work_command(
        group,
        "show",
        "show what has been learnt",
        "context:show",
        "Shows the shared context, and that of a change.",
        "login",
    )
    add = work_command(
        group,
        "add",
        "remember something",
        "context:add",
        "Adds to the shared context, or to that of a change. Each flag may be repeated.",
        "login --decision 'Sessions live in cookies'",
    )
    for each in (show, add):
        each.option(
            "change",
            metavar="CHANGE",
            nargs="?",
            completes="changes",
            help="default: this worktree's",
        )
    add_repeated(add, "--decision", "TEXT", "a decision of the change")
    add_repeated(add, "--file", "PATH", "a file that the change touches", completes="file")
    add_repeated(add, "--note", "TEXT", "a note on the change")
    add_repeated(add, "--preference", "TEXT", "a shared preference")
    add.option(
        "--from-feedback", metavar="ID", completes="feedback", help="the preference's source"
    )
    add_pairs(add, "--pattern", "KEY=VALUE", "a shared pattern")

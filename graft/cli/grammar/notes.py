"""`graft feedback` and `graft context`."""

from graft.cli.grammar.base import Parser, add_pairs, count, work_command

_STATUSES = ["pending", "applied", "rejected", "superseded", "reverted"]


def _add_repeated(parser: Parser, flag: str, metavar: str, help: str, **options: str) -> None:
    parser.option(flag, metavar=metavar, action="append", default=[], help=help, **options)


def feedback(group: Parser) -> None:
    group.explain(
        "Feedback that is logged in one worktree is pending in each until it is applied there.",
        examples=[("What is left to apply here?", "graft feedback list --pending")],
    )
    parser = work_command(
        group,
        "add",
        "log feedback",
        "notes:add_feedback",
        "Logs the lesson and prints its id. Nobody's own words are stored without --quote.",
        "'Errors name their remedy' --pr 42",
    )
    parser.option("pattern", metavar="PATTERN", help="the lesson, in your words")
    parser.option("--quote", metavar="TEXT", help="what was said, word for word")
    parser.option("--source", choices=["conversation", "mr-comment"], help="where it came from")
    parser.option("--pr", "--mr", metavar="N", type=count, help="the pull request that it is from")
    parser.option("--propose", metavar="TEXT", help="the update that it calls for")
    _add_repeated(parser, "--spec", "FILE", "a specification that it affects", completes="file")
    _add_repeated(
        parser, "--worktree", "CHANGE", "only this worktree needs it", completes="changes"
    )

    parser = work_command(
        group,
        "list",
        "show feedback",
        "notes:list_feedback",
        "Shows each entry, and the worktrees that have yet to apply it.",
        "--pending",
    )
    parser.flag("--pending", help="only what this worktree has not applied")
    parser.option("--status", choices=_STATUSES, help="only entries with this status")
    parser = work_command(
        group,
        "apply",
        "record that this worktree has applied feedback",
        "notes:apply_feedback",
        "Records it in this worktree's state file and in the central log.",
        "feedback-001",
    )
    parser.option("id", metavar="ID", completes="feedback", help="the entry")
    parser = work_command(
        group,
        "mark",
        "set the status of feedback for all worktrees",
        "notes:mark_feedback",
        "Settles an entry everywhere or, with pending, asks every worktree to apply it again.",
        "feedback-001 rejected",
    )
    parser.option("id", metavar="ID", completes="feedback", help="the entry")
    parser.option("status", choices=_STATUSES, help="its new status")


def context(group: Parser) -> None:
    group.explain(
        "Preferences and patterns are shared; decisions, files and notes belong to one change.",
        examples=[("What is known here?", "graft context show")],
    )
    shown = work_command(
        group,
        "show",
        "show what has been learnt",
        "notes:show_context",
        "Shows the shared context, and that of a change.",
        "login",
    )
    parser = work_command(
        group,
        "add",
        "remember something",
        "notes:add_context",
        "Adds to the shared context, or to that of a change. Each flag may be repeated.",
        "login --decision 'Sessions live in cookies'",
    )
    for each in (shown, parser):
        each.option(
            "change",
            metavar="CHANGE",
            nargs="?",
            completes="changes",
            help="default: this worktree's",
        )
    _add_repeated(parser, "--decision", "TEXT", "a decision of the change")
    _add_repeated(parser, "--file", "PATH", "a file that the change touches", completes="file")
    _add_repeated(parser, "--note", "TEXT", "a note on the change")
    _add_repeated(parser, "--preference", "TEXT", "a shared preference")
    parser.option(
        "--from-feedback", metavar="ID", completes="feedback", help="the preference's source"
    )
    add_pairs(parser, "--pattern", "KEY=VALUE", "a shared pattern")

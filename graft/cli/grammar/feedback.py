"""`graft feedback`."""

from graft.cli.grammar.base import Parser, add_repeated, count, work_command

_STATUSES = ["pending", "applied", "rejected", "superseded", "reverted"]


def declare(group: Parser) -> None:
    group.explain(
        "Feedback that is logged in one worktree is pending in each until it is applied there.",
        examples=[("What is left to apply here?", "graft feedback list --pending")],
    )
    parser = work_command(
        group,
        "add",
        "log feedback",
        "feedback:add",
        "Logs the lesson and prints its id. Nobody's own words are stored without --quote.",
        "'Errors name their remedy' --pr 42",
    )
    parser.option("pattern", metavar="PATTERN", help="the lesson, in your words")
    parser.option("--quote", metavar="TEXT", help="what was said, word for word")
    parser.option("--source", choices=["conversation", "mr-comment"], help="where it came from")
    parser.option("--pr", "--mr", metavar="N", type=count, help="the pull request that it is from")
    parser.option("--propose", metavar="TEXT", help="the update that it calls for")
    add_repeated(parser, "--spec", "FILE", "a specification that it affects", completes="file")
    add_repeated(parser, "--worktree", "CHANGE", "only this worktree needs it", completes="changes")

    parser = work_command(
        group,
        "list",
        "show feedback",
        "feedback:list_feedback",
        "Shows each entry, and the worktrees that have yet to apply it.",
        "--pending",
    )
    parser.flag("--pending", help="only what this worktree has not applied")
    parser.option("--status", choices=_STATUSES, help="only entries with this status")
    parser = work_command(
        group,
        "apply",
        "record that this worktree has applied feedback",
        "feedback:apply",
        "Records it in this worktree's state file and in the central log.",
        "feedback-001",
    )
    parser.option("id", metavar="ID", completes="feedback", help="the entry")
    parser = work_command(
        group,
        "mark",
        "set the status of feedback for all worktrees",
        "feedback:mark",
        "Settles an entry everywhere or, with pending, asks every worktree to apply it again.",
        "feedback-001 rejected",
    )
    parser.option("id", metavar="ID", completes="feedback", help="the entry")
    parser.option("status", choices=_STATUSES, help="its new status")

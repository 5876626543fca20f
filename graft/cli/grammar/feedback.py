"""`graft feedback`."""

from graft.cli.grammar.base import Parser, count, work_command

_STATUSES = ["pending", "applied", "rejected", "superseded", "reverted"]


def declare(group: Parser) -> None:
    group.description = """Feedback is a lesson, such as a review comment, that every worktree
        should apply. It stays pending in each worktree until it is applied there."""
    group.example("What is left to apply here?", "graft feedback list --pending")

    parser = work_command(group, "add", "log feedback")
    parser.description = """Logs the lesson and prints its id. A reviewer's own words are stored
        only if you pass them with --quote."""
    parser.example_with("'Errors name their remedy' --pr 42")
    parser.argument("PATTERN", "the lesson, in your words")
    parser.option("--quote TEXT", "what was said, word for word")
    parser.option("--source", "where it came from", choices=["conversation", "mr-comment"])
    parser.option("--pr --mr N", "the pull request that it is from", type=count)
    parser.option("--propose TEXT", "the update that it calls for")
    parser.repeated("--spec FILE", "a specification that it affects", completes="file")
    parser.repeated("--worktree CHANGE", "only this worktree needs it", completes="changes")

    parser = work_command(group, "list", "show feedback", runs="list_feedback")
    parser.description = "Shows each entry, and the worktrees that have yet to apply it."
    parser.example_with("--pending")
    parser.flag("--pending", "only what this worktree has not applied")
    parser.option("--status", "only entries with this status", choices=_STATUSES)

    parser = work_command(group, "apply", "record that this worktree has applied feedback")
    parser.description = "Records it in this worktree's state file and in the central log."
    parser.example_with("feedback-001")
    parser.argument("ID", "the entry", completes="feedback")

    parser = work_command(group, "mark", "set the status of feedback for all worktrees")
    parser.description = """Sets an entry's status in all worktrees at once. The status pending asks
        every worktree to apply it again."""
    parser.example_with("feedback-001 rejected")
    parser.argument("ID", "the entry", completes="feedback")
    parser.argument("status", "its new status", choices=_STATUSES)

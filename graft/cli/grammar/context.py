"""`graft context`."""

from graft.cli.grammar.base import Parser, pair, work_command


def declare(group: Parser) -> None:
    group.description = """Context is what a later agent or colleague should know. Decisions, files
        and notes belong to one change. Preferences and patterns are shared by all changes."""
    group.example("What is known here?", "graft context show")

    show = work_command(group, "show", "show what has been learnt")
    show.description = "Shows the shared context, and that of a change."
    show.example_with("login")

    add = work_command(group, "add", "remember something")
    add.description = """Adds to the shared context, or to that of a change. Each flag may be
        repeated."""
    add.example_with("login --decision 'Sessions live in cookies'")
    for each in (show, add):
        each.argument("CHANGE", "default: this worktree's", nargs="?", completes="changes")
    add.repeated("--decision TEXT", "a decision of the change")
    add.repeated("--file PATH", "a file that the change touches", completes="file")
    add.repeated("--note TEXT", "a note on the change")
    add.repeated("--preference TEXT", "a shared preference")
    add.option("--from-feedback ID", "the preference's source", completes="feedback")
    add.repeated("--pattern KEY=VALUE", "a shared pattern", type=pair)

"""`graft hook`."""

from graft.cli.grammar.base import Parser, work_command


def declare(group: Parser) -> None:
    group.description = "Shows the report of graft resume at the start of each Claude Code session."
    group.example("Once for a project", "graft hook install")

    parser = work_command(group, "install", "register the hook in .claude/settings.json")
    parser.description = """Adds graft hook run to the SessionStart hooks and keeps every other
        setting. It refuses a file that it cannot parse."""

    parser = work_command(group, "uninstall", "take the hook out again")
    parser.description = """Removes the hook from .claude/settings.json, and any entry that this
        leaves empty."""

    parser = group.command("run", "what the hook calls")
    parser.description = """Reads the event from stdin and prints the report as JSON, in under
        10,000 characters. It is silent when nothing is in flight, and always exits 0."""
    for parser in group.commands.values():
        parser.example_with("")

"""`graft hook`."""

from graft.cli.grammar.base import Parser, work_command


def declare(group: Parser) -> None:
    group.description = "Shows the report of graft resume at the start of each Claude Code session."
    group.example("Once for a project", "graft hook install")
    group.example("Also for agents that read AGENTS.md", "graft hook install --agents")

    parser = work_command(group, "install", "register the hook in .claude/settings.json")
    parser.description = """Adds graft hook run to the SessionStart hooks and keeps every other
        setting. It refuses a file that it cannot parse."""
    parser.flag("--agents", "also keep the hook's instructions as a marked block in AGENTS.md")

    parser = work_command(group, "uninstall", "take the hook out again")
    parser.description = """Removes the hook from .claude/settings.json, and any entry that this
        leaves empty. Takes graft's block out of AGENTS.md, and deletes that file if graft made it
        and it holds nothing else."""
    parser.flag("--agents", "remove only the block in AGENTS.md, and keep the hook")

    parser = group.command("run", "what the hook calls")
    parser.description = """Reads the event from stdin and prints, as JSON in under 10,000
        characters, the commands that an agent needs and the report. It is silent when nothing is
        in flight, and always exits 0."""
    for parser in group.commands.values():
        parser.example_with("")

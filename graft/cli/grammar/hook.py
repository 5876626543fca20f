"""`graft hook`."""

from graft.cli.grammar.base import Parser, add_json


def declare(group: Parser) -> None:
    group.explain(
        "Shows the report of graft resume at the start of each Claude Code session.",
        examples=[("Once for a project", "graft hook install")],
    )
    for name, summary, description in (
        (
            "install",
            "register the hook in .claude/settings.json",
            "Adds graft hook run to the SessionStart hooks and keeps every other setting. "
            "It refuses a file that it cannot parse.",
        ),
        (
            "uninstall",
            "take the hook out again",
            "Removes the hook from .claude/settings.json, and any entry that this leaves empty.",
        ),
        (
            "run",
            "what the hook calls",
            "Reads the event from stdin and prints the report as JSON, in under 10,000 characters. "
            "It is silent when nothing is in flight, and always exits 0.",
        ),
    ):
        parser = group.command(name, summary)
        parser.explain(description, examples=[(summary.capitalize(), f"graft hook {name}")])
        if name != "run":
            add_json(parser)
        parser.runs(f"hook:{name}")

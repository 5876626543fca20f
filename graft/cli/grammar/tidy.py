"""`graft tidy`."""

from graft.cli.grammar.base import Parser, add_json, duration


def _age(text: str) -> float:
    return duration(f"{text}d" if text.replace(".", "", 1).isdigit() else text)


def declare(parser: Parser) -> None:
    parser.description = """Archives idle workflows, empties the archive of old ones, prunes settled
        feedback and the log, and lists worktrees that are over. It deletes no worktree. An AGE is
        days, or such as 12h or 2w."""
    parser.example("See what would go", "graft tidy --dry-run --idle 14d")
    for flag, days, purpose in (
        ("--idle", 7, "archive workflows idle for this long"),
        ("--archived", 90, "delete what has been in the archive this long"),
        ("--settled", 30, "prune settled feedback and log lines this old"),
        ("--ended", 7, "list worktrees merged or abandoned for this long"),
    ):
        help = f"{purpose} (default: {days}d)"
        parser.option(f"{flag} AGE", help, type=_age, default=days * 86400)
    parser.flag("--dry-run", "say what would happen, and change nothing")
    add_json(parser)

"""`graft tidy`."""

from graft.cli.grammar.base import Parser, add_json, duration


def _age(text: str) -> float:
    return duration(f"{text}d" if text.replace(".", "", 1).isdigit() else text)


def declare(parser: Parser) -> None:
    parser.description = """Archives idle workflows, and deletes old archived workflows, old log
        lines and old feedback that is no longer pending. It lists merged and abandoned worktrees,
        but deletes none. An AGE is a number of days, or a duration such as 12h or 2w."""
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

"""`graft resume`, `doctor`, `tidy` and `hook`."""

from graft.cli.grammar.base import Parser, add_json, duration


def resume(parser: Parser) -> None:
    parser.explain(
        "Creates what is missing, corrects the state by git, tasks.md and GitHub, and shows on one "
        "screen what is in flight. It runs no query. GitHub is asked only with GH_TOKEN or "
        "GITHUB_TOKEN set, for two seconds at most.",
        examples=[("Where was I?", "graft resume")],
    )
    add_json(parser)
    parser.runs("resume:resume")


def doctor(parser: Parser) -> None:
    parser.explain(
        "Checks graft.yaml, the state files and their permissions, and holds the state against "
        "git and GitHub. It changes nothing without --repair.",
        examples=[("Look", "graft doctor"), ("Mend", "graft doctor --repair")],
        answer_is_no="Problems were found, or with --repair remain.",
    )
    parser.flag("--repair", help="mend what can be mended")
    add_json(parser)
    parser.runs("doctor:doctor")


def _age(text: str) -> float:
    return duration(f"{text}d" if text.replace(".", "", 1).isdigit() else text)


def tidy(parser: Parser) -> None:
    parser.explain(
        "Archives idle workflows, empties the archive of old ones, prunes settled feedback and the "
        "log, and lists worktrees that are over. It deletes no worktree. An AGE is days, or such "
        "as 12h or 2w.",
        examples=[("See what would go", "graft tidy --dry-run --idle 14d")],
    )
    for flag, days, purpose in (
        ("--idle", 7, "archive workflows idle for this long"),
        ("--archived", 90, "delete what has been in the archive this long"),
        ("--settled", 30, "prune settled feedback and log lines this old"),
        ("--ended", 7, "list worktrees merged or abandoned for this long"),
    ):
        help = f"{purpose} (default: {days}d)"
        parser.option(flag, metavar="AGE", type=_age, default=days * 86400, help=help)
    parser.flag("--dry-run", help="say what would happen, and change nothing")
    add_json(parser)
    parser.runs("tidy:tidy")


def hook(group: Parser) -> None:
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

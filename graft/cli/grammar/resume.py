"""`graft resume`."""

from graft.cli.grammar.base import Parser, add_json


def declare(parser: Parser) -> None:
    parser.description = """Shows the unfinished workflows, tasks, worktrees and feedback on one
        screen. First it creates any missing state files, and corrects the state where git, tasks.md
        or GitHub disagree with it. It runs no query. GitHub is asked only if GH_TOKEN or
        GITHUB_TOKEN is set, and for two seconds at most."""
    parser.example("Where was I?", "graft resume")
    add_json(parser)

"""`graft resume`."""

from graft.cli.grammar.base import Parser, add_json


def declare(parser: Parser) -> None:
    parser.description = """Creates what is missing, corrects the state by git, tasks.md and GitHub,
        and shows on one screen what is in flight. It runs no query. GitHub is asked only with
        GH_TOKEN or GITHUB_TOKEN set, for two seconds at most."""
    parser.example("Where was I?", "graft resume")
    add_json(parser)

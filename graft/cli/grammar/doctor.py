"""`graft doctor`."""

from graft.cli.grammar.base import Parser, add_json


def declare(parser: Parser) -> None:
    parser.description = """Checks graft.yaml, the state files and their permissions, and holds the
        state against git and GitHub. It changes nothing without --repair."""
    parser.example("Look", "graft doctor")
    parser.example("Mend", "graft doctor --repair")
    parser.answer_is_no = "Problems were found, or with --repair remain."
    parser.flag("--repair", "mend what can be mended")
    add_json(parser)

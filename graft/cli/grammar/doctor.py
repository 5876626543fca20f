"""`graft doctor`."""

from graft.cli.grammar.base import Parser, add_json


def declare(parser: Parser) -> None:
    parser.description = """Checks graft.yaml, the state files and their permissions, and compares
        the work state with git and GitHub. It changes nothing without --repair."""
    parser.example("Look for problems", "graft doctor")
    parser.example("Mend them", "graft doctor --repair")
    parser.answer_is_no = "Problems were found. With --repair, some could not be mended."
    parser.flag("--repair", "mend what can be mended")
    add_json(parser)

"""`graft init`."""

from graft.cli.grammar.base import Parser, add_json


def declare(parser: Parser) -> None:
    parser.description = """Writes a state: section with working queries for the languages in this
        repository. An existing graft.yaml keeps all that it holds, and one that has queries is left
        alone."""
    parser.example("Start, then see what there is to ask", "graft init && graft state list")
    add_json(parser)

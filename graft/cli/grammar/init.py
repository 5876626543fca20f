"""`graft init`."""

from graft.cli.grammar.base import Parser, add_json


def declare(parser: Parser) -> None:
    parser.description = """Writes the queries files, todos and lines, for the languages in this
        repository. Where it finds pytest, coverage, ruff, mypy, eslint, tsc, Go or cargo set up, it
        also offers test, coverage and lint queries with their checks, as comments. An existing
        graft.yaml keeps all that it holds, and one that has queries is left alone except by
        --enable."""
    parser.example("Start, then see what there is to ask", "graft init && graft state list")
    parser.example("Turn on two of the offers", "graft init --enable lint tests")
    help = "uncomment these offered queries and their checks"
    parser.option("--enable NAME", help, nargs="+", action="extend", default=[])
    add_json(parser)

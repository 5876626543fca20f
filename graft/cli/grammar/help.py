"""`graft help`."""

from graft.cli.grammar.base import Parser

FILE_PAGE = "graft.yaml"


def declare(parser: Parser) -> None:
    parser.description = """Opens the manual page that came with this graft, wherever it is
        installed. In a pipe, or if there is no man program, it prints the page as plain text."""
    parser.example("The page of a command", "graft help state query")
    parser.example("The keys of graft.yaml", "graft help graft.yaml")
    help = f"a command, or {FILE_PAGE} (default: graft itself)"
    parser.argument("COMMAND", help, dest="topic", nargs="*", completes="topics")

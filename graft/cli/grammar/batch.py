"""`graft state batch`."""

from graft.cli.grammar.base import Parser


def declare(parser: Parser) -> None:
    parser.description = """Reads lines of the form NAME or NAME REF, and answers each at once with
        one line: what `graft state query` prints, or {"error": ..., "request": ...}. A bad line
        does not end the stream or change the exit status. Commits and edits made meanwhile are
        seen."""
    parser.example("Every tag", "git tag | sed 's/^/coverage /' | graft state batch")
    parser.flag("--cached", "never run a command; a miss gets an error line")

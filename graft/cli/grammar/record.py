"""`graft state record`."""

from graft.cli.grammar.base import Parser, add_json, add_query_name


def declare(parser: Parser) -> None:
    parser.description = """Stores what was already measured, as if the query's command had printed
        it: the query's parse, jq and schema apply. The result is filed under HEAD, if no tracked
        file differs from it, and replaces any other there. history, diff, check, report and push
        then use it."""
    parser.example("The report that CI has just made", "graft state record tests junit.xml")
    parser.example("A number", "echo 212 | graft state record build-seconds --commit v1.0")
    add_query_name(parser)
    help = "reports, or directories of them (default: stdin, which - names too)"
    parser.argument("FILE", help, dest="files", nargs="*", default=[], completes="file")
    parser.option("-c --commit REF", "file it under this commit instead", completes="refs")
    add_json(parser)

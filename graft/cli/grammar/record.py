"""`graft state record`."""

from graft.cli.grammar.base import Parser, add_json, add_query_name


def declare(parser: Parser) -> None:
    parser.description = """Stores what was already measured, as if the query's command had printed
        it: the query's parse, jq and schema apply. The result is stored for HEAD, and replaces any
        that HEAD had. It is refused if a tracked file differs from HEAD. history, diff, check,
        report and push use it like any other result."""
    parser.example("The report that CI has just made", "graft state record tests junit.xml")
    parser.example("A number", "echo 212 | graft state record build-seconds --commit v1.0")
    add_query_name(parser)
    help = "reports, or directories of them (default, or -: stdin)"
    parser.argument("FILE", help, dest="files", nargs="*", default=[], completes="file")
    parser.option("-c --commit REF", "store it for this commit instead", completes="refs")
    add_json(parser)

"""`graft state report`."""

from graft.cli.grammar.base import Parser, add_base, add_by, add_sweep_options


def declare(parser: Parser) -> None:
    parser.description = """Writes one HTML page that works offline: current values, checks, and a
        zoomable chart for each number over the selected commits. With --by, or for a query that has
        `by:`, it charts the total and the largest groups. It needs the extra
        graft-state[report]."""
    parser.example(
        "A year of every query", "graft state report --since 365d --every week -o r.html"
    )
    parser.answer_is_no = "No commit has a record or, with --cached, a result."
    parser.argument(
        "NAME", "default: all", dest="names", nargs="*", default=[], completes="queries"
    )
    parser.option("-o --output FILE", "the page", required=True, completes="file")
    add_sweep_options(parser)
    add_by(parser)
    add_base(parser)

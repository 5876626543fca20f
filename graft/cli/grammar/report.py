"""`graft state report`."""

from graft.cli.grammar.base import Parser, add_base, add_sweep_options


def declare(parser: Parser) -> None:
    parser.explain(
        "Writes one HTML page that works offline: current values, checks, and a zoomable chart "
        "for each number over the selected commits. It needs the extra graft-state[report].",
        examples=[
            ("A year of every query", "graft state report --since 365d --every week -o r.html")
        ],
        answer_is_no="--cached was given and no commit has a result.",
    )
    parser.option(
        "names", metavar="NAME", nargs="*", default=[], completes="queries", help="default: all"
    )
    parser.option(
        "-o", "--output", metavar="FILE", required=True, completes="file", help="the page"
    )
    add_sweep_options(parser)
    add_base(parser)
    parser.runs("report:report")

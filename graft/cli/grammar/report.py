"""`graft state report` and `graft workspace report`."""

from graft.cli.grammar.base import Parser, add_base, add_by, add_jq, add_sweep_options


def declare(parser: Parser) -> None:
    parser.description = """Writes a dashboard as one HTML page that works offline: each query's
        current value and checks, its chart over the selected commits, its largest changes, and
        tables of findings, failing tests and the least covered files. --by and --jq reshape it
        with no new run. It needs the extra graft-state[report]."""
    parser.example("The whole history of every query", "graft state report --all -o report.html")
    parser.example("A year, by team", "graft state report lint --since 365d --by owner -o r.html")
    add_page(parser)


def add_page(parser: Parser) -> None:
    parser.answer_is_no = "No commit has a record or, with --cached, a result."
    parser.argument(
        "NAME", "default: all", dest="names", nargs="*", default=[], completes="queries"
    )
    parser.option("-o --output FILE", "the page", required=True, completes="file")
    add_sweep_options(parser)
    add_by(parser)
    add_jq(parser, "chart what a jq expression picks from each result")
    add_base(parser)

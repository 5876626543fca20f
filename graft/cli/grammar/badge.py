"""`graft state badge`."""

from graft.cli.grammar.base import Parser, add_base, add_jq, add_query_name, add_subject


def declare(parser: Parser) -> None:
    parser.description = """Prints an SVG image with a query's value. It is green if the query's
        checks pass, red if one fails, amber if one cannot be measured, and blue if there are none.
        The exit status is 0 for a badge of any colour: `graft state check` is the gate."""
    parser.example("For a README", "graft state badge coverage > coverage.svg")
    parser.example(
        "One number of a release",
        "graft state badge tests --jq .skipped --label skipped --commit v1.0",
    )
    parser.answer_is_no = "--cached found no valid result, or the query has no record."
    add_query_name(parser)
    add_jq(parser, "show what a jq expression picks; the checks still judge the whole result")
    parser.option("--label TEXT", "the left half's text (default: the query's name)")
    add_subject(
        parser,
        "show this commit instead of the working tree",
        "show exactly what `git commit` would record",
    )
    add_base(parser)
    parser.flag("--cached", "never run; exit 3 if the value is not cached")

"""`graft state bisect`."""

import argparse
import math

from graft.cli.grammar.base import Parser, add_jq, add_json, add_query_name


def _number(text: str) -> float:
    try:
        if text.lstrip("+-").isdigit():
            return int(text)
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"'{text}' is not a number")


def declare(parser: Parser) -> None:
    parser.description = """Finds the first commit, along first parents, where the value changes,
        passes a limit or the query fails. It uses cached results first, and skips commits where the
        query fails. Like git bisect, it assumes that the result changes only once, and it says so
        if cached results show otherwise. For findings, tests and coverage, a change is whatever
        `graft state diff` would list. --above and --below then apply to the number of findings, the
        number of failing tests, or the percentage covered."""
    parser.example("When did coverage drop?", "graft state bisect coverage v1.0..HEAD --below 80")
    parser.example(
        "What broke a test?",
        """graft state bisect tests v1.0..HEAD --jq '.cases["tests.test_a::test_x"]'""",
    )
    parser.answer_is_no = "There is no such commit, or failing or unmeasured commits hide it."
    add_query_name(parser)
    parser.argument("OLD..NEW", "the commits to search", dest="range", completes="refs")
    add_jq(parser, "pick the value with a jq expression")
    goal = parser.add_mutually_exclusive_group()
    goal.add_argument("--above", metavar="N", type=_number, help="where the value goes above N")
    goal.add_argument("--below", metavar="N", type=_number, help="where the value goes below N")
    goal.add_argument("--fails", action="store_true", help="where the query starts to fail")
    parser.flag("--all-parents", "if it is a merge, go on into the merged branch")
    add_json(parser)

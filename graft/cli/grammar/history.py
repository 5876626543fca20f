"""The commands of `graft state` that look at more than one commit."""

import argparse
import math

from graft.cli.grammar.base import (
    Parser,
    add_format,
    add_jobs,
    add_jq,
    add_json,
    add_query_name,
    count,
)


def declare(parser: Parser) -> None:
    _history(parser.command("history", "answer a query at many commits"))
    _diff(parser.command("diff", "show how a result differs between two commits"))
    _bisect(parser.command("bisect", "find the commit that changed a result"))
    _check(parser.command("check", "hold the working tree to the limits under checks:"))
    _report(parser.command("report", "chart queries in one offline HTML page"))


def _add_sweep_options(parser: Parser) -> None:
    parser.option("--range", metavar="RANGE", completes="refs", help="OLD..NEW, or where to end")
    parser.option(
        "-n", "--max-count", dest="count", metavar="N", type=count, help="only the last N commits"
    )
    parser.option("--since", metavar="DATE", help="from 2026-01-31, 30d or '6 months ago' on")
    parser.option(
        "--tags", metavar="GLOB", nargs="?", const="*", help="tagged commits only, on any branch"
    )
    parser.option("--every", choices=["day", "week", "month"], help="the last commit of each")
    parser.option("--sample", metavar="N", type=count, help="N of the selected, evenly spaced")
    parser.flag("--all-parents", help="follow merged branches too, not just first parents")
    parser.flag("--cached", help="never run a command")
    add_jobs(parser, 1, "1")
    parser.option(
        "--scheduler",
        metavar="ADDRESS",
        help="run on the Dask cluster at, say, tcp://host:8786; needs graft-state[cluster]",
    )


def _history(parser: Parser) -> None:
    parser.explain(
        "Prints one row for each commit, oldest first along first parents: the last 30, unless a "
        "range or a flag selects others. Commits that are not cached run in a temporary worktree "
        "and are stored as they finish, so an interrupted sweep goes on where it stopped. A "
        "failing commit is a gap with its reason; the exit status is 1 only if all fail.",
        examples=[
            ("The last 30 commits", "graft state history lines"),
            ("Each release, four at a time", "graft state history coverage --tags 'v*' -j 4"),
            ("For a spreadsheet", "graft state history lint v1.0..main --format csv"),
        ],
        answer_is_no="--cached was given and no commit has a result.",
    )
    add_query_name(parser)
    parser.option(
        "span", metavar="RANGE", nargs="?", completes="refs", help="OLD..NEW, or where to end"
    )
    _add_sweep_options(parser)
    add_jq(parser)
    add_format(parser)
    parser.flag("--strict", help="exit 1 if any commit fails")
    parser.runs("history:history")


def _diff(parser: Parser) -> None:
    parser.explain(
        "Shows each path of the result that differs, with both values and the delta. Both sides "
        "are measured in a temporary worktree, the working tree with its changes laid over HEAD.",
        examples=[
            ("What have my edits done?", "graft state diff lint HEAD"),
            ("For a pull request", "graft state diff coverage main...HEAD --format markdown"),
        ],
    )
    add_query_name(parser)
    parser.option(
        "old", metavar="A", completes="refs", help="a commit, or A...B to start at the merge base"
    )
    parser.option(
        "new", metavar="B", nargs="?", completes="refs", help="a commit (default: the working tree)"
    )
    add_jq(parser)
    add_format(parser, ("json", "markdown"))
    parser.runs("diff:diff")


def _number(text: str) -> float:
    try:
        if text.lstrip("+-").isdigit():
            return int(text)
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"'{text}' is not a number")


def _bisect(parser: Parser) -> None:
    parser.explain(
        "Finds the first commit, along first parents, where the value changes, passes a limit or "
        "the query fails. It uses cached results first and skips failing commits. Like git "
        "bisect, it takes for granted that the result turns only once.",
        examples=[("When did coverage drop?", "graft state bisect coverage v1.0..HEAD --below 80")],
        answer_is_no="There is no such commit, or failing commits hide which one it is.",
    )
    add_query_name(parser)
    parser.option("range", metavar="OLD..NEW", completes="refs", help="the commits to search")
    add_jq(parser, "pick the value with a jq expression")
    goal = parser.add_mutually_exclusive_group()
    goal.add_argument("--above", metavar="N", type=_number, help="where the value goes above N")
    goal.add_argument("--below", metavar="N", type=_number, help="where the value goes below N")
    goal.add_argument("--fails", action="store_true", help="where the query starts to fail")
    add_json(parser)
    parser.runs("bisect:bisect")


def _add_base(parser: Parser) -> None:
    parser.option(
        "--base",
        metavar="REF",
        completes="refs",
        help="take deltas from the merge base with REF (default: the default branch)",
    )


def _check(parser: Parser) -> None:
    parser.explain(
        "Holds the working tree to the limits under checks: in graft.yaml, and says which broke "
        "and by how much. A value that is missing or not a number is an error, never a pass.",
        examples=[
            ("May this branch merge?", "graft state check --base origin/main"),
            ("One check, for a comment", "graft state check no-new-lint --format markdown"),
        ],
        answer_is_no="A limit is breached.",
    )
    parser.option(
        "checks", metavar="CHECK", nargs="*", default=[], completes="checks", help="default: all"
    )
    _add_base(parser)
    add_format(parser, ("json", "markdown"))
    parser.runs("check:check")


def _report(parser: Parser) -> None:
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
    _add_sweep_options(parser)
    _add_base(parser)
    parser.runs("report:report")

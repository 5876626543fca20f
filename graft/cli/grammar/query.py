"""`graft state query`."""

import argparse

from graft.cli.grammar.base import Parser, add_jq, add_query_name


def declare(parser: Parser) -> None:
    parser.explain(
        "Answers a query about the working tree, or with --commit about any commit, and prints "
        "its metadata and data. The command runs only if no valid result is cached. A result "
        'from a tree with uncommitted changes says "dirty": true and is never filed under the '
        "commit. Other commits are checked out in a temporary worktree.",
        examples=[
            ("Ask about the working tree", "graft state query coverage"),
            ("Only the data, at a release", "graft state query coverage --commit v1.0 --raw"),
            ("For a prompt: instant, or nothing", "graft state query lint --cached --jq .findings"),
        ],
        answer_is_no="--cached was given and no valid result is cached.",
    )
    add_query_name(parser)
    parser.option(
        "-c", "--commit", metavar="REF", completes="refs", help="ask about this commit instead"
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "-r", "--refresh", action="store_true", help="drop the cached result and run again"
    )
    source.add_argument(
        "--cached", action="store_true", help="never run; exit 3 if nothing is cached"
    )
    parser.flag("--allow-dirty", help="let --commit run although there are uncommitted changes")
    parser.flag("--raw", help="print the data without its metadata")
    add_jq(parser, "print only the data, filtered by a jq expression; strings come out bare")
    parser.option(
        "-p",
        "--pretty",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="indent the JSON (the default), or print it on one line",
    )
    parser.flag(
        "-v", "--verbose", help="say why it was a hit or a miss, and show the command's stderr live"
    )
    parser.runs("query:query")

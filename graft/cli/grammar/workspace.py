"""`graft workspace`."""

import os

from graft.cli.grammar.base import Parser, add_format, add_jobs, add_jq, add_query_name


def declare(parser: Parser) -> None:
    parser.explain(
        "A workspace file lists repositories. It is the one given with -w, else $GRAFT_WORKSPACE, "
        "else workspace.yaml here or above, else ~/.config/grove/workspace.yaml.",
        examples=[
            ("Which have failing tests?", "graft workspace query tests --where '.failed > 0'")
        ],
    )
    _query(parser.command("query", "answer a query in every repository"))
    _list(parser.command("list", "show the repositories and their queries"))


def _add_selection(parser: Parser) -> None:
    parser.option("-w", "--workspace", metavar="FILE", completes="file", help="the workspace file")
    parser.option(
        "--tag",
        action="append",
        default=[],
        help="only repositories with this tag; repeat it to add others",
    )
    add_format(parser)


def _query(parser: Parser) -> None:
    parser.explain(
        "Answers a query about the working tree of each repository, in parallel. One that lacks "
        "the query is skipped with a note. A broken one is named, the others still answer, and "
        "the exit status is 1.",
        examples=[
            ("Which have failing tests?", "graft workspace query tests --where '.failed > 0'"),
            ("Add up", "graft workspace query lint --jq .findings --aggregate sum"),
        ],
        answer_is_no="--cached was given and some repository has no valid result.",
    )
    add_query_name(parser)
    _add_selection(parser)
    parser.option("--where", metavar="EXPR", help="keep those whose data satisfies a jq expression")
    add_jq(parser)
    parser.option(
        "--aggregate", choices=["sum", "avg", "min", "max"], help="print one value instead of rows"
    )
    parser.flag("--cached", help="never run a command")
    add_jobs(parser, max(os.cpu_count() or 1, 4), "the number of cores, at least 4")
    parser.set_defaults(verbose=False)
    parser.runs("workspace:query")


def _list(parser: Parser) -> None:
    parser.explain(
        "Shows each repository with its path, tags and queries. Runs nothing.",
        examples=[("The services, for a script", "graft workspace list --tag service --json")],
    )
    _add_selection(parser)
    parser.runs("workspace:list_members")

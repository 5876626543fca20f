"""`graft workspace`."""

import os

from graft.cli.grammar.base import Parser, add_format, add_jobs, add_jq, add_query_name
from graft.cli.grammar.history import add_history, add_page


def declare_workspace(parser: Parser) -> None:
    parser.description = """A workspace file lists repositories. It is the one given with -w, else
        $GRAFT_WORKSPACE, else workspace.yaml here or above, else ~/.config/grove/workspace.yaml."""
    parser.example("Which have failing tests?", "graft workspace query tests --where '.failed > 0'")
    _query(parser.command("query", "answer a query in every repository"))
    summary = "show a query's history in every repository"
    _history(parser.command("history", summary, "workspace_history"))
    _report(parser.command("report", "write a dashboard of them all", "report", "workspace_report"))
    _list(parser.command("list", "show the repositories and their queries", runs="list_members"))


def _add_selection(parser: Parser) -> None:
    parser.option("-w --workspace FILE", "the workspace file", completes="file")
    parser.repeated("--tag", "only repositories with this tag; repeat it to add others")


def _query(parser: Parser) -> None:
    parser.description = """Answers a query about the working tree of each repository, in parallel.
        One that lacks the query is skipped with a note. A broken one is named, the others still
        answer, and the exit status is 1."""
    parser.example("Which have failing tests?", "graft workspace query tests --where '.failed > 0'")
    parser.example("Add up", "graft workspace query lint --jq .count --aggregate sum")
    parser.answer_is_no = "Some repository has no record or, with --cached, no valid result."
    add_query_name(parser)
    _add_selection(parser)
    add_format(parser)
    parser.option("--where EXPR", "keep those whose data satisfies a jq expression")
    add_jq(parser)
    parser.option(
        "--aggregate", "print one value instead of rows", choices=["sum", "avg", "min", "max"]
    )
    parser.flag("--cached", "never run a command")
    add_jobs(parser, max(os.cpu_count() or 1, 4), "the number of cores, at least 4")
    parser.set_defaults(verbose=False)


def _history(parser: Parser) -> None:
    parser.description = """Does what `graft state history` does in each repository, one after
        another, and adds the repository's name to every row. Each repository resolves the range
        and selects commits by itself. One that lacks the query is skipped with a note. A broken
        one is named, the others still show, and the exit status is 1. Note that --tag selects
        repositories, and --tags selects commits."""
    parser.example("A year, by month", "graft workspace history lines --since 365d --every month")
    parser.example("For a spreadsheet", "graft workspace history lint --tag service --format csv")
    parser.answer_is_no = "In some repository no commit has a record or, with --cached, a result."
    add_history(parser)
    _add_selection(parser)


def _report(parser: Parser) -> None:
    parser.description = """Writes one HTML page that works offline: a table of the repositories by
        query, with current values and checks, and then their charts side by side. A broken
        repository is named, the others still show, and the exit status is 1. It needs the extra
        graft-state[report]."""
    parser.example("The last year", "graft workspace report --since 365d -o report.html")
    add_page(parser)
    _add_selection(parser)


def _list(parser: Parser) -> None:
    parser.description = "Shows each repository with its path, tags and queries. Runs nothing."
    parser.example("The services, for a script", "graft workspace list --tag service --json")
    _add_selection(parser)
    add_format(parser)

"""`graft state history`."""

from graft.cli.grammar.base import (
    Parser,
    add_by,
    add_format,
    add_jq,
    add_query_name,
    add_sweep_options,
)


def declare(parser: Parser) -> None:
    parser.description = """Prints one row for each commit, oldest first along first parents: the
        last 30, unless a range or a flag selects others. Commits that are not cached run in a
        temporary worktree and are stored as they finish, so an interrupted sweep goes on where it
        stopped. A failing commit is a gap with its reason; the exit status is 1 only if all
        fail. Of findings, tests and coverage, all formats but JSON show the summary numbers."""
    parser.example("The last 30 commits", "graft state history lines")
    parser.example("Each release, four at a time", "graft state history coverage --tags 'v*' -j 4")
    parser.example("For a spreadsheet", "graft state history lint v1.0..main --format csv")
    parser.example("All history, by directory", "graft state history lines --all --by directory")
    parser.answer_is_no = "No commit has a record or, with --cached, a result."
    add_arguments(parser)


def add_arguments(parser: Parser) -> None:
    """Add what `graft state history` and `graft workspace history` both take."""
    add_query_name(parser)
    parser.argument("RANGE", "OLD..NEW, or where to end", dest="span", nargs="?", completes="refs")
    add_sweep_options(parser)
    add_by(parser)
    add_jq(parser)
    add_format(parser)
    parser.flag("--strict", "exit 1 if any commit fails")

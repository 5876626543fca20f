"""`graft state diff`."""

from graft.cli.grammar.base import Parser, add_by, add_format, add_jq, add_query_name


def declare(parser: Parser) -> None:
    parser.description = """Shows each path of the result that differs, with both values and the
        delta. For findings, tests and coverage it shows the summary, and then the new and fixed
        findings, the tests whose status changed, or the files whose coverage changed. For a
        per-file query it names the files that moved the number, and with --by the groups. Both
        sides are measured in a temporary worktree, so your ignored files affect neither."""
    parser.example("What have my edits done?", "graft state diff lint HEAD")
    parser.example("For a pull request", "graft state diff coverage main...HEAD --format markdown")
    add_query_name(parser)
    parser.argument(
        "A", "a commit, or A...B to start at the merge base", dest="old", completes="refs"
    )
    parser.argument(
        "B", "a commit (default: the working tree)", dest="new", nargs="?", completes="refs"
    )
    add_by(parser)
    add_jq(parser)
    add_format(parser, "table json markdown")

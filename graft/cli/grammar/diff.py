"""`graft state diff`."""

from graft.cli.grammar.base import Parser, add_format, add_jq, add_query_name


def declare(parser: Parser) -> None:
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

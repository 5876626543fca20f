"""`graft state check`."""

from graft.cli.grammar.base import Parser, add_base, add_format


def declare(parser: Parser) -> None:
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
    add_base(parser)
    add_format(parser, ("json", "markdown"))
    parser.runs("check:check")

"""`graft state check`."""

from graft.cli.grammar.base import Parser, add_base, add_format


def declare(parser: Parser) -> None:
    parser.description = """Holds the working tree to the limits under checks: in graft.yaml, and
        says which broke and by how much. A value that is missing or not a number is an error, never
        a pass."""
    parser.example("May this branch merge?", "graft state check --base origin/main")
    parser.example("One check, for a comment", "graft state check no-new-lint --format markdown")
    parser.answer_is_no = "A limit is breached."
    parser.argument(
        "CHECK", "default: all", dest="checks", nargs="*", default=[], completes="checks"
    )
    add_base(parser)
    add_format(parser, "table json markdown")

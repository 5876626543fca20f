"""`graft state check`."""

from graft.cli.grammar.base import Parser, add_base, add_format


def declare(parser: Parser) -> None:
    parser.description = """Tests the working tree against the limits under checks: in graft.yaml.
        It says which are broken, by how much, and which findings, tests or lines are to blame. A
        check that cannot be measured is an error, never a pass."""
    parser.example("May this branch merge?", "graft state check --base origin/main")
    parser.example("One check, for a comment", "graft state check no-new-lint --format markdown")
    parser.example("Annotate a pull request", "graft state check --format github")
    parser.example("In a pre-commit hook", "graft state check --staged")
    parser.answer_is_no = "A limit is breached."
    parser.argument(
        "CHECK",
        "a check in graft.yaml (default: all)",
        dest="checks",
        nargs="*",
        default=[],
        completes="checks",
    )
    add_base(parser)
    parser.flag("--staged", "check what git commit would record; the base defaults to HEAD")
    add_format(parser, "table json markdown github gitlab")

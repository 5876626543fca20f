"""`graft doctor`."""

from graft.cli.grammar.base import Parser, add_json


def declare(parser: Parser) -> None:
    parser.explain(
        "Checks graft.yaml, the state files and their permissions, and holds the state against "
        "git and GitHub. It changes nothing without --repair.",
        examples=[("Look", "graft doctor"), ("Mend", "graft doctor --repair")],
        answer_is_no="Problems were found, or with --repair remain.",
    )
    parser.flag("--repair", help="mend what can be mended")
    add_json(parser)
    parser.runs("doctor:doctor")

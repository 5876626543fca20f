"""`graft init` and `graft completions`."""

from graft.cli.grammar.base import Parser, add_json


def init(parser: Parser) -> None:
    parser.explain(
        "Writes a state: section with working queries for the languages in this repository. "
        "An existing graft.yaml keeps all that it holds, and one that has queries is left alone.",
        examples=[("Start, then see what there is to ask", "graft init && graft state list")],
    )
    add_json(parser)
    parser.runs("init:init")


def completions(parser: Parser) -> None:
    parser.explain(
        "Prints the script that completes commands, flags, query names and refs. "
        "Completion never runs a query.",
        examples=[
            ("In ~/.bashrc", 'eval "$(graft completions bash)"'),
            ("In ~/.zshrc, after compinit", 'eval "$(graft completions zsh)"'),
            ("Once, for fish", "graft completions fish > ~/.config/fish/completions/graft.fish"),
        ],
    )
    parser.option("shell", choices=["bash", "zsh", "fish"], help="the shell to complete in")
    parser.runs("completions:print_script")

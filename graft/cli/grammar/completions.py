"""`graft completions`."""

from graft.cli.grammar.base import Parser


def declare(parser: Parser) -> None:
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

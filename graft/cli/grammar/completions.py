"""`graft completions`."""

from graft.cli.grammar.base import Parser


def declare(parser: Parser) -> None:
    parser.description = """Prints the script that completes commands, flags, query names and refs.
        Completion never runs a query."""
    parser.example("In ~/.bashrc", 'eval "$(graft completions bash)"')
    parser.example("In ~/.zshrc, after compinit", 'eval "$(graft completions zsh)"')
    parser.example(
        "Once, for fish", "graft completions fish > ~/.config/fish/completions/graft.fish"
    )
    parser.argument("shell", "the shell to complete in", choices=["bash", "zsh", "fish"])

"""`graft state push` and `pull`."""

from graft.cli.grammar.base import Parser, add_json


def _add_remote(parser: Parser, local: str) -> None:
    parser.argument(
        "REMOTE", "a remote's name, URL or path (default: origin)", nargs="?", completes="remotes"
    )
    parser.flag("--local", local)
    add_json(parser)


def declare_push(parser: Parser) -> None:
    parser.description = """Sends cached results to a git remote, as refs under refs/notes/graft/.
        It sends those that were recorded or measured in a temporary worktree, as by history, and
        have not expired. It never forces. SSH uses the agent; HTTPS uses GRAFT_TOKEN or, for
        GitHub, GH_TOKEN or GITHUB_TOKEN."""
    parser.example("Share a history", "graft state history coverage && graft state push")
    _add_remote(parser, "only write the refs, for your own git push")


def declare_pull(parser: Parser) -> None:
    parser.description = """Fetches shared results, and caches those that match today's definitions.
        It runs no command and replaces no valid result. Pulling trusts whoever can push to the
        remote."""
    parser.example("In CI", "graft state pull && graft state check && graft state push")
    _add_remote(parser, "only read the refs, after your own git fetch")

"""`graft state query`."""

from graft.cli.grammar.base import Parser, add_by, add_jq, add_query_name, add_subject


def declare(parser: Parser) -> None:
    parser.description = """Answers a query about the working tree, or with --commit about any
        commit, and prints its metadata and data. The command runs only if no valid result is
        cached. A result from a tree with uncommitted changes says "dirty": true and is never taken
        for the commit's. Other commits are checked out in a temporary worktree."""
    parser.example("Ask about the working tree", "graft state query coverage")
    parser.example("Only the data, at a release", "graft state query coverage --commit v1.0 --raw")
    parser.example(
        "For a shell prompt: a cached answer or none", "graft state query lint --cached --jq .count"
    )
    parser.example("Whose findings are they?", "graft state query lint --by owner --raw")
    parser.answer_is_no = "--cached found no valid result, or --verify found values that differ."
    add_query_name(parser)
    add_subject(
        parser, "ask about this commit instead", "ask about exactly what `git commit` would record"
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "-r", "--refresh", action="store_true", help="drop the cached result and run again"
    )
    source.add_argument(
        "--cached", action="store_true", help="never run; exit 3 if nothing is cached"
    )
    parser.flag("--verify", "run `each` on a whole checkout too; exit 3 if a file's value differs")
    parser.flag("--allow-dirty", "let --commit run although there are uncommitted changes")
    parser.flag("--raw", "print the data without its metadata")
    add_by(parser)
    add_jq(parser, "print only the data, filtered by a jq expression; strings come out bare")
    parser.switch("-p --pretty", "indent the JSON (the default), or print it on one line")
    parser.flag(
        "-v --verbose", "say why it was a hit or a miss, and show the command's stderr live"
    )

"""`graft state`: single queries and their cache."""

import argparse
import re

from graft.cli.grammar import history
from graft.cli.grammar.base import Parser, add_jq, add_json, add_query_name, duration


def declare(parser: Parser) -> None:
    parser.explain(
        "A query is a command in graft.yaml that prints JSON. Its results are cached by content.",
        examples=[("Ask about the working tree", "graft state query coverage")],
    )
    _query(parser.command("query", "answer a query, from the cache if possible"))
    _list(parser.command("list", "show the queries and which are cached"))
    _invalidate(parser.command("invalidate", "forget cached results"))
    _prune(parser.command("prune", "shrink the cache of all repositories"))
    history.declare(parser)
    _push(parser.command("push", "share the results of commits through a git remote"))
    _pull(parser.command("pull", "take in the results that others have pushed"))
    _batch(parser.command("batch", "answer requests from stdin, one JSON line each"))


def _query(parser: Parser) -> None:
    parser.explain(
        "Answers a query about the working tree, or with --commit about any commit, and prints "
        "its metadata and data. The command runs only if no valid result is cached. A result "
        'from a tree with uncommitted changes says "dirty": true and is never filed under the '
        "commit. Other commits are checked out in a temporary worktree.",
        examples=[
            ("Ask about the working tree", "graft state query coverage"),
            ("Only the data, at a release", "graft state query coverage --commit v1.0 --raw"),
            ("For a prompt: instant, or nothing", "graft state query lint --cached --jq .findings"),
        ],
        answer_is_no="--cached was given and no valid result is cached.",
    )
    add_query_name(parser)
    parser.option(
        "-c", "--commit", metavar="REF", completes="refs", help="ask about this commit instead"
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "-r", "--refresh", action="store_true", help="drop the cached result and run again"
    )
    source.add_argument(
        "--cached", action="store_true", help="never run; exit 3 if nothing is cached"
    )
    parser.flag("--allow-dirty", help="let --commit run although there are uncommitted changes")
    parser.flag("--raw", help="print the data without its metadata")
    add_jq(parser, "print only the data, filtered by a jq expression; strings come out bare")
    parser.option(
        "-p",
        "--pretty",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="indent the JSON (the default), or print it on one line",
    )
    parser.flag(
        "-v", "--verbose", help="say why it was a hit or a miss, and show the command's stderr live"
    )
    parser.runs("query:query")


def _list(parser: Parser) -> None:
    parser.explain(
        "Shows each query, its command, and whether a result for the working tree is cached. "
        "Runs nothing.",
        examples=[
            ("See what can be asked", "graft state list"),
            ("Names for a script", "graft state list --json | jq -r '.[].name'"),
        ],
    )
    parser.option(
        "-c",
        "--cache",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="show whether each query is cached (the default), or leave that out",
    )
    add_json(parser)
    parser.runs("cache:list_queries")


def _invalidate(parser: Parser) -> None:
    parser.explain(
        "Forgets the cached results of one query or of all, and says how many there were.",
        examples=[
            ("Forget one query", "graft state invalidate coverage"),
            (
                "Forget all that is known of one commit",
                "graft state invalidate --all --commit v1.0",
            ),
        ],
    )
    add_query_name(parser, nargs="?")
    parser.flag("-a", "--all", help="every query of this graft.yaml")
    parser.option(
        "-c", "--commit", metavar="REF", completes="refs", help="only the results of this commit"
    )
    add_json(parser)
    parser.runs("cache:invalidate")


def _size(text: str) -> int:
    match = re.fullmatch(r"([0-9]{1,18}(?:\.[0-9]+)?) *(?:([KMGT])I?)?B?", text.strip().upper())
    if not match:
        raise argparse.ArgumentTypeError(f"'{text}' is not a size; write bytes, or 500K, 20M or 1G")
    return int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " "))


def _prune(parser: Parser) -> None:
    parser.explain(
        "Removes expired results and those of repositories that no longer exist, and whatever "
        "else the limits ask for. It covers the whole cache, and works from anywhere.",
        examples=[
            ("Keep a month, within 1 GiB", "graft state prune --older-than 30d --max-size 1G")
        ],
    )
    parser.option(
        "--older-than",
        metavar="AGE",
        type=duration,
        help="remove results older than, say, 30d; a bare number is seconds",
    )
    parser.option(
        "--max-size", metavar="SIZE", type=_size, help="remove the oldest until, say, 500M are left"
    )
    parser.flag("--dry-run", help="say what would go, and remove nothing")
    add_json(parser)
    parser.runs("cache:prune")


def _batch(parser: Parser) -> None:
    parser.explain(
        "Reads lines of the form NAME or NAME REF, and answers each at once with one line: what "
        '`graft state query` prints, or {"error": ..., "request": ...}. A bad line does not end '
        "the stream or change the exit status. Commits and edits made meanwhile are seen.",
        examples=[("Every tag", "git tag | sed 's/^/coverage /' | graft state batch")],
    )
    parser.flag("--cached", help="never run a command; a miss gets an error line")
    parser.runs("batch:batch")


def _add_remote(parser: Parser, local: str) -> None:
    parser.option(
        "remote",
        metavar="REMOTE",
        nargs="?",
        completes="remotes",
        help="a remote's name, URL or path (default: origin)",
    )
    parser.flag("--local", help=local)
    add_json(parser)


def _push(parser: Parser) -> None:
    parser.explain(
        "Sends the unexpired results that were computed in worktrees, in refs under "
        "refs/notes/graft/. It never forces. SSH uses the agent; HTTPS uses GRAFT_TOKEN or, "
        "for GitHub, GH_TOKEN or GITHUB_TOKEN.",
        examples=[("Share a sweep", "graft state history coverage && graft state push")],
    )
    _add_remote(parser, "only write the refs, for your own git push")
    parser.runs("sharing:push")


def _pull(parser: Parser) -> None:
    parser.explain(
        "Fetches shared results, and caches those that match today's definitions. It runs no "
        "command and replaces no valid result. Pulling trusts whoever can push to the remote.",
        examples=[("In CI", "graft state pull && graft state check && graft state push")],
    )
    _add_remote(parser, "only read the refs, after your own git fetch")
    parser.runs("sharing:pull")

"""`graft state list`, `invalidate` and `prune`."""

import argparse
import re

from graft.cli.grammar.base import Parser, add_json, add_query_name, duration


def declare_list(parser: Parser) -> None:
    parser.description = """Shows each query, its command, and whether a result for the working tree
        is cached. Runs nothing."""
    parser.example("See what can be asked", "graft state list")
    parser.example("Names for a script", "graft state list --json | jq -r '.[].name'")
    parser.switch(
        "-c --cache", "show whether each query is cached (the default), or leave that out"
    )
    add_json(parser)


def declare_invalidate(parser: Parser) -> None:
    parser.description = """Forgets the cached results of one query or of all, and says how many
        there were."""
    parser.example("Forget one query", "graft state invalidate coverage")
    parser.example(
        "Forget all that is known of one commit", "graft state invalidate --all --commit v1.0"
    )
    add_query_name(parser, nargs="?")
    parser.flag("-a --all", "every query of this graft.yaml")
    parser.option("-c --commit REF", "only the results of this commit", completes="refs")
    add_json(parser)


def _size(text: str) -> int:
    match = re.fullmatch(r"([0-9]{1,18}(?:\.[0-9]+)?) *(?:([KMGT])I?)?B?", text.strip().upper())
    if not match:
        raise argparse.ArgumentTypeError(f"'{text}' is not a size; write bytes, or 500K, 20M or 1G")
    return int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " "))


def declare_prune(parser: Parser) -> None:
    parser.description = """Removes expired results and those of repositories that no longer exist,
        and then whatever --older-than and --max-size ask for. It covers the caches of all
        repositories, and works from any directory. Those two flags spare the results of queries
        with source: recorded, which no run could bring back."""
    parser.example("Keep a month, within 1 GiB", "graft state prune --older-than 30d --max-size 1G")
    parser.option(
        "--older-than AGE",
        "remove results older than, say, 30d; a bare number is seconds",
        type=duration,
    )
    parser.option(
        "--max-size SIZE", "remove the oldest until they take, say, 500M on disk", type=_size
    )
    parser.flag("--dry-run", "say what would go, and remove nothing")
    add_json(parser)

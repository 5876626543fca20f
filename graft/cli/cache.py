"""`graft state list` and `invalidate`."""

import argparse
import contextlib
import os
from typing import Any

from graft import files, times
from graft.cli import terminal
from graft.cli.terminal import Console, styled
from graft.errors import NotCached, RepositoryError
from graft.git.temporary import TemporaryWorktree
from graft.state import invalidation, running
from graft.state.evaluation import Evaluation, Options
from graft.state.site import Site
from graft.text import plural, printable, printable_block


def list_queries(args: argparse.Namespace) -> int:
    site = Site.open(os.getcwd(), args.config, Console())
    queries = site.config.queries.values()
    for query in queries:
        running.check(query)
    rows: list[dict[str, Any]] = [
        {"name": query.name, "description": query.description, "command": query.run}
        for query in queries
    ]
    if args.cache:
        cached = _cached(site)
        for row in rows:
            metadata = cached.get(row["name"], {})
            row["cached"] = bool(metadata)
            row.update(
                {field: metadata.get(field) for field in ("commit_hash", "timestamp", "dirty")}
            )
    source = printable(files.shown(site.config.path))
    if args.json:
        terminal.say_json(rows)
    elif rows:
        terminal.say(
            f"State queries defined in {source}:", *(line for row in rows for line in _lines(row))
        )
    else:
        terminal.say(f"No state queries are defined in {source}.")
        site.listener.note("add a `state:` section to it, or run `graft init`")
    return 0


def _cached(site: Site) -> dict[str, dict[str, Any]]:
    found = {}
    with contextlib.suppress(RepositoryError):  # no commits yet
        options = Options(cached_only=True)
        evaluation = Evaluation(site, None, options, TemporaryWorktree(site.repository))
        for query in site.config.queries.values():
            with contextlib.suppress(NotCached):
                found[query.name] = evaluation.answer(query).metadata
    return found


def _lines(row: dict[str, Any]) -> list[str]:
    lines = ["", styled(printable(row["name"]), "bold")]
    if row["description"]:
        lines.append("  " + printable(" ".join(row["description"].split())))
    lines.append(
        "  Command: " + printable_block(row["command"].strip()).replace("\n", "\n" + " " * 11)
    )
    if row.get("cached"):
        subject = f"commit {row['commit_hash'][:7]}" + " with uncommitted changes" * bool(
            row["dirty"]
        )
        lines.append(
            f"  Cached:  {styled('Yes', 'green')} ({subject}, {times.ago(row['timestamp'])})"
        )
    elif "cached" in row:
        lines.append("  Cached:  No")
    return lines


def invalidate(args: argparse.Namespace) -> int:
    if args.all == (args.name is not None):
        args.usage_error("give either the NAME of a query or --all")
    site = Site.open(os.getcwd(), args.config, Console())
    count = invalidation.invalidate(site, args.name, args.commit)
    scope = "" if args.all else f" of '{printable(args.name)}'"
    terminal.say(f"Invalidated {plural(count, 'cached result')}{scope}.")
    return 0

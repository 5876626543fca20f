"""`graft state list`, `invalidate` and `prune`."""

import argparse
import contextlib
import os
from typing import Any

from graft.cache import cleanup
from graft.cli.output import terminal
from graft.cli.output.terminal import Console, styled
from graft.errors import RepositoryError
from graft.query import evaluation, invalidation
from graft.query.project import open_project
from graft.system import files, times
from graft.system.text import plural, printable, printable_block


def list_queries(args: argparse.Namespace) -> int:
    project = open_project(os.getcwd(), args.config, Console())
    queries = project.config.queries.values()
    for query in queries:
        project.definitions.validate(query)
    rows: list[dict[str, Any]] = [
        {"name": query.name, "description": query.description, "command": query.command}
        for query in queries
    ]
    if args.cache:
        cached = {}
        with contextlib.suppress(RepositoryError):  # no commits yet
            cached = evaluation.cached(project, None)
        for row in rows:
            metadata = cached[row["name"]].metadata if row["name"] in cached else None
            row["cached"] = metadata is not None
            for field in ("commit_hash", "timestamp", "dirty"):
                row[field] = getattr(metadata, field, None)
    source = printable(files.display_path(project.config.path))
    if args.json:
        terminal.print_json(rows)
    elif rows:
        terminal.print_lines(
            f"State queries defined in {source}:", *(line for row in rows for line in _lines(row))
        )
    else:
        terminal.print_lines(f"No state queries are defined in {source}.")
        project.reporter.note("add a `state:` section to it, or run `graft init`")
    return 0


def _lines(row: dict[str, Any]) -> list[str]:
    lines = ["", styled(printable(row["name"]), "bold")]
    if row["description"]:
        lines.append("  " + printable(" ".join(row["description"].split())))
    lines.append(
        "  Command: " + printable_block(row["command"].strip()).replace("\n", "\n" + " " * 11)
    )
    if row.get("cached"):
        subject = f"commit {row['commit_hash'][:7]}"
        if row["dirty"]:
            subject += " with uncommitted changes"
        lines.append(
            f"  Cached:  {styled('Yes', 'green')} ({subject}, {times.ago(row['timestamp'])})"
        )
    elif "cached" in row:
        lines.append("  Cached:  No")
    return lines


def invalidate(args: argparse.Namespace) -> int:
    if args.all == (args.name is not None):
        args.usage_error("give either the NAME of a query or --all")
    project = open_project(os.getcwd(), args.config, Console())
    count = invalidation.invalidate(project, args.name, args.commit)
    if args.json:
        terminal.print_json({"results": count})
        return 0
    scope = "" if args.all else f" of '{printable(args.name)}'"
    terminal.print_lines(f"Invalidated {plural(count, 'cached result')}{scope}.")
    return 0


def prune(args: argparse.Namespace) -> int:
    pruned = cleanup.prune(args.older_than, args.max_size, args.dry_run)
    if args.json:
        terminal.print_json(pruned._asdict() | {"dry_run": args.dry_run})
        return 0
    verb = "Would remove" if args.dry_run else "Removed"
    terminal.print_lines(
        *(f"Vanished: {printable(path)}" for path in pruned.vanished),
        f"{verb} {plural(pruned.results, 'cached result')} ({_size(pruned.bytes)}), "
        f"leaving {_size(pruned.remaining_bytes)}.",
    )
    return 0


def _size(count: int) -> str:
    power = min(max(count.bit_length() - 1, 0) // 10, 4)
    return f"{count / 1024**power:.1f} {'KMGT'[power - 1]}iB" if power else plural(count, "byte")

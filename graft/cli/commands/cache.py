"""`graft state list`, `invalidate` and `prune`."""

import argparse
import contextlib
import os
from collections.abc import Iterator
from typing import Any

from graft.cache import cleanup
from graft.cli.output import terminal
from graft.cli.output.terminal import Console, styled
from graft.errors import RepositoryError
from graft.query import evaluation, explain_miss, invalidation
from graft.query.project import open_project
from graft.system import files, times
from graft.system.text import plural, printable, printable_block


def list_queries(args: argparse.Namespace) -> None:
    project = open_project(os.getcwd(), args.config, Console())
    queries = project.config.queries.values()
    for query in queries:
        project.definitions.validate(query)
    rows: list[dict[str, Any]] = [
        {"name": query.name, "description": query.description, "command": query.command}
        for query in queries
    ]
    for row, query in zip(rows, queries, strict=True):
        row["depends_on"] = explain_miss.depends_on(project, query, bool(project.repository.root))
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
        lines = (line for row in rows for line in _describe(row))
        terminal.print_lines(f"State queries defined in {source}:", *lines)
    else:
        terminal.print_lines(f"No state queries are defined in {source}.")
        project.reporter.note("add a `state:` section to it, or run `graft init`")


def _describe(row: dict[str, Any]) -> Iterator[str]:
    yield ""
    yield styled(printable(row["name"]), "bold")
    if row["description"]:
        yield "  " + printable(" ".join(row["description"].split()))
    yield "  Command: " + printable_block(row["command"].strip()).replace("\n", "\n" + " " * 11)
    if row["depends_on"]:
        yield "  Depends on: " + printable(", ".join(row["depends_on"]))
    if row.get("cached"):
        changes = " with uncommitted changes" if row["dirty"] else ""
        subject = f"commit {row['commit_hash'][:7]}{changes}"
        yield f"  Cached:  {styled('Yes', 'green')} ({subject}, {times.ago(row['timestamp'])})"
    elif "cached" in row:
        yield "  Cached:  No"


def invalidate(args: argparse.Namespace) -> None:
    if args.all == (args.name is not None):
        args.usage_error("give either the NAME of a query or --all")
    project = open_project(os.getcwd(), args.config, Console())
    count = invalidation.invalidate(project, args.name, args.commit)
    scope = "" if args.all else f" of '{printable(args.name)}'"
    sentence = f"Invalidated {plural(count, 'cached result')}{scope}."
    terminal.print_either(args.json, {"results": count}, [sentence])


def prune(args: argparse.Namespace) -> None:
    pruned = cleanup.prune(args.older_than, args.max_size, args.dry_run)
    verb = "Would remove" if args.dry_run else "Removed"
    removed = f"{plural(pruned.results, 'cached result')} ({_size(pruned.bytes)})"
    lines = [f"Vanished: {printable(path)}" for path in pruned.vanished]
    lines.append(f"{verb} {removed}, leaving {_size(pruned.remaining_bytes)}.")
    terminal.print_either(args.json, pruned._asdict() | {"dry_run": args.dry_run}, lines)


def _size(count: int) -> str:
    power = min(max(count.bit_length() - 1, 0) // 10, 4)
    return f"{count / 1024**power:.1f} {'KMGT'[power - 1]}iB" if power else plural(count, "byte")

"""The commands of work state."""

import argparse
import contextlib
import os
from collections.abc import Iterable, Iterator
from typing import Any

from graft.cli.output import tables, terminal
from graft.system import jsonio
from graft.system.text import printable
from graft.work import names
from graft.work.place import Place
from graft.work.store import Store, transaction

_NOT_STORED = ("started_in", "directory", "config", "question")


@contextlib.contextmanager
def session(args: argparse.Namespace, create: bool = True, dry: bool = False) -> Iterator[Store]:
    """A transaction that tells the user what it mended or could not read."""
    given = (value for key, value in vars(args).items() if key not in _NOT_STORED)
    names.refuse_credentials(str(value) for value in given if isinstance(value, str | list | dict))
    findings = []
    try:
        with transaction(Place.find(os.getcwd()), create=create, dry=dry) as store:
            findings = store.findings
            yield store
    finally:
        console = terminal.Console()
        shown = [each for each in findings if each.event != "cycle-refused"]
        for each in shown[:10]:
            quiet = each.event in ("task-drift", "worktree-drift", "other")
            (console.note if quiet else console.warn)(f"{each.subject}: {each.detail}")
        if len(shown) > 10:
            console.note(f"and {len(shown) - 10:,} more, which log.jsonl or `graft doctor` lists")


def reply(args: argparse.Namespace, value: object, lines: Iterable[str]) -> int:
    """Print the value for programs, or the lines for people."""
    if args.json:
        terminal.print_json(value)
    else:
        terminal.print_lines(*lines)
    return 0


def confirm(args: argparse.Namespace, value: object, sentence: str) -> int:
    return reply(args, value, [printable(sentence)])


def words(value: object) -> str:
    """Whatever a hand-written file holds, as one safe line."""
    return "" if value is None else tables.cell(value)


def _typed(text: str) -> Any:
    """The value of KEY=VALUE: JSON if it is that and loses nothing by it, else the text."""
    with contextlib.suppress(ValueError):
        value = jsonio.loads_to_rewrite(text.encode())
        if isinstance(value, dict | list | str):
            return value
        if not isinstance(value, jsonio.Verbatim) and jsonio.dumps(value).decode() == text:
            return value
    return text


def typed(pairs: Iterable[tuple[str, str]]) -> dict[str, Any]:
    return {key: _typed(text) for key, text in pairs}

"""What the work-state commands share: opening the state, and printing a reply."""

import contextlib
import os
from argparse import Namespace
from collections.abc import Iterable, Iterator
from typing import Any

from graft.cli.output import terminal
from graft.system import display, jsonio
from graft.system.text import printable
from graft.work import names
from graft.work.location import locate
from graft.work.problems import by_urgency
from graft.work.records import Json, to_json
from graft.work.store import Store, transaction

_NOT_STORED = ("started_in", "directory", "config", "invocation")


@contextlib.contextmanager
def session(
    args: Namespace, create: bool = True, dry_run: bool = False, best_effort: bool = False
) -> Iterator[Store]:
    """Open a transaction, and afterwards tell the user what it mended or could not read."""
    given = (value for key, value in vars(args).items() if key not in _NOT_STORED)
    names.refuse_credentials(str(value) for value in given if isinstance(value, str | list | dict))
    findings = []
    try:
        with transaction(locate(os.getcwd()), create, dry_run, best_effort) as store:
            findings = store.findings
            yield store
    finally:
        console = terminal.Console()
        shown = [each for each in findings if each.event != "cycle-refused"]
        for each in sorted(shown, key=by_urgency)[:10]:
            quiet = each.event in ("task-drift", "worktree-drift", "other", "other-checkout")
            (console.note if quiet else console.warn)(f"{each.subject}: {each.detail}")
        if len(shown) > 10:
            console.note(f"and {len(shown) - 10:,} more, which log.jsonl or `graft doctor` lists")


def reading(args: Namespace) -> contextlib.AbstractContextManager[Store]:
    """Open a session for a command that only looks, and so needs no directory to write to."""
    return session(args, create=False, best_effort=True)


def reply(args: Namespace, value: object, lines: Iterable[str]) -> None:
    """Print the value for programs, or the lines for people."""
    terminal.print_either(args.json, to_json(value), lines)


def confirm(args: Namespace, value: object, sentence: str) -> None:
    reply(args, value, [printable(sentence)])


def cell(value: object) -> str:
    """Return any value of a hand-written file as one line that is safe to print."""
    return "" if value is None else display.cell(value)


def _parse_value(text: str) -> Any:
    """Read the VALUE of KEY=VALUE as JSON if that loses nothing, and otherwise as text."""
    with contextlib.suppress(ValueError):
        value = jsonio.loads_to_rewrite(text.encode())
        if isinstance(value, dict | list | str):
            return value
        if not isinstance(value, jsonio.Verbatim) and jsonio.dumps(value).decode() == text:
            return value
    return text


def parse_values(pairs: Iterable[tuple[str, str]]) -> Json:
    return {key: _parse_value(text) for key, text in pairs}

"""Run a query's command in one directory, and turn what it prints into a document."""

import os
import signal
import threading
from collections.abc import Mapping
from itertools import islice

from graft import jqlang, jsonio, process
from graft.config import Query
from graft.errors import ConfigError, GraftError, QueryFailed
from graft.state.listener import Listener
from graft.state.result import MAX_OUTPUT

_STDOUT_SHOWN = 4000


def check(query: Query) -> None:
    """Find the faults of a definition that take a library to see, before anything runs."""
    if query.jq:
        try:
            jqlang.check(query.jq)
        except GraftError as error:
            raise ConfigError(f"{query.lines['jq']}: {error.cause}") from None


def run(
    query: Query,
    directory: str,
    env: Mapping[str, str],
    listener: Listener,
    *,
    setup: bool,
    stop: threading.Event | None = None,
) -> bytes:
    def shell(
        script: str, what: str, limit: int | None, accepted: tuple[int, ...]
    ) -> process.Outcome:
        try:
            outcome = process.run(
                [*query.shell, "-c", script],
                cwd=directory,
                env={**env, "PWD": directory},
                timeout=query.timeout,
                limit=limit,
                on_stderr=listener.stderr if listener.verbose else None,
                stop=stop,
            )
        except OSError as error:
            raise QueryFailed(
                f"{what} cannot start the shell '{query.shell[0]}': {error.strerror}"
            ) from None
        _require_success(outcome, what, query, accepted)
        return outcome

    what = f"query '{query.name}'"
    if setup and query.setup:
        shell(query.setup, f"the setup of {what}", None, (0,))
    outcome = shell(query.run, what, MAX_OUTPUT, query.exit_codes)
    try:
        document = jsonio.compact(bytes(outcome.stdout))
    except ValueError as error:
        why = str(error) if outcome.stdout.strip() else "it printed nothing"
        remedy = "The command must print exactly one JSON value, and anything else to stderr."
        raise QueryFailed(f"{what} printed invalid JSON: {why}", remedy, _shown(outcome)) from None
    return shape(query, document)


def shape(query: Query, document: bytes) -> bytes:
    if not query.jq:
        return document
    what = f"query '{query.name}' ({query.lines['jq']})"
    try:
        outputs = list(islice(jqlang.apply(query.jq, document), 2))
    except GraftError as error:
        raise QueryFailed(f"{what}: {error.cause}") from None
    if len(outputs) != 1:
        raise QueryFailed(
            f"{what}: jq gave {'several values' if outputs else 'no value'}",
            "It must give exactly one. To collect them, wrap the program in [ ].",
        )
    if len(outputs[0]) > MAX_OUTPUT:
        raise QueryFailed(f"{what}: jq gave more than the limit of {MAX_OUTPUT >> 20} MiB")
    return jsonio.compact(outputs[0])


def _require_success(
    outcome: process.Outcome, what: str, query: Query, accepted: tuple[int, ...]
) -> None:
    remedy = ""
    if outcome.cut_short == "time":
        cause = f"timed out after {query.timeout:g} second{'s' * (query.timeout != 1)}"
        remedy = "If it needs longer, raise `timeout:` in graft.yaml."
    elif outcome.cut_short == "size":
        cause = f"printed more than the limit of {MAX_OUTPUT >> 20} MiB"
    elif outcome.status < 0:
        cause = "was killed by " + next(
            (each.name for each in signal.Signals if each == -outcome.status),
            f"signal {-outcome.status}",
        )
    elif outcome.status not in accepted:
        cause = f"failed with exit status {outcome.status}"
        if outcome.stdout[:100].lstrip().startswith((b"{", b"[")):
            remedy = "If this status means success, list it under `exit_codes:` in graft.yaml."
    else:
        return
    raise QueryFailed(f"{what} {cause}", remedy, _shown(outcome))


def _shown(outcome: process.Outcome) -> str:
    stdout = bytes(outcome.stdout[:_STDOUT_SHOWN])
    if (more := len(outcome.stdout) - len(stdout)) > 0:
        stdout += f"\n[{more:,} more bytes]".encode()
    streams = (("stdout", stdout), ("stderr", bytes(outcome.stderr)))
    return "\n".join(
        f"{name}:\n  " + os.fsdecode(text).rstrip().replace("\n", "\n  ")
        for name, text in streams
        if text.strip()
    )

"""Run a query's command in one directory, and turn what it prints into a document."""

import os
import signal
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice

from graft.cache.entry import MAX_OUTPUT
from graft.config import Query
from graft.errors import ConfigError, GraftError, QueryFailed
from graft.query import schemas
from graft.query.project import Site
from graft.system import jqlang, jsonio, process
from graft.system.reporter import Listener

_STDOUT_SHOWN = 4000


def check(site: Site, query: Query) -> None:
    """Find the faults of a definition that take a library to see, before anything runs."""
    site.inputs(query)
    if schema := site.schema(query):
        schemas.validator(schema, query.lines["schema"])
    if query.jq:
        try:
            jqlang.check(query.jq)
        except GraftError as error:
            raise ConfigError(f"{query.lines['jq']}: {error.cause}") from None


def validate(site: Site, query: Query, data: bytes) -> None:
    if schema := site.schema(query):
        schemas.validate(query.name, schema, query.lines["schema"], data)


@dataclass
class Launcher:
    """Runs a query's scripts in one directory and environment."""

    query: Query
    directory: str
    env: Mapping[str, str]
    listener: Listener
    stop: threading.Event | None

    def set_up(self) -> None:
        if self.query.setup:
            self._shell(self.query.setup, f"the setup of query '{self.query.name}'", (0,), None)

    def run(self, stdin: bytes) -> bytes:
        query, what = self.query, f"query '{self.query.name}'"
        outcome = self._shell(query.run, what, query.exit_codes, MAX_OUTPUT, stdin)
        try:
            document = jsonio.compact(bytes(outcome.stdout))
        except ValueError as error:
            why = str(error) if outcome.stdout.strip() else "it printed nothing"
            raise QueryFailed(
                f"{what} printed invalid JSON: {why}",
                "The command must print exactly one JSON value, and anything else to stderr.",
                _shown(outcome),
            ) from None
        return shape(query, document)

    def _shell(
        self,
        script: str,
        what: str,
        accepted: tuple[int, ...],
        limit: int | None,
        stdin: bytes = b"",
    ) -> process.Completed:
        shell = self.query.shell
        try:
            outcome = process.run(
                [*shell, "-c", script],
                cwd=self.directory,
                env={**self.env, "PWD": self.directory},
                timeout=self.query.timeout,
                limit=limit,
                stdin=stdin,
                on_stderr=self.listener.stderr if self.listener.verbose else None,
                stop=self.stop,
            )
        except OSError as error:
            cause = f"{what} cannot start the shell '{shell[0]}': {error.strerror}"
            raise QueryFailed(cause) from None
        _require_success(outcome, what, self.query, accepted)
        return outcome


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
    outcome: process.Completed, what: str, query: Query, accepted: tuple[int, ...]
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


def _shown(outcome: process.Completed) -> str:
    stdout = bytes(outcome.stdout[:_STDOUT_SHOWN])
    if (more := len(outcome.stdout) - len(stdout)) > 0:
        stdout += f"\n[{more:,} more bytes]".encode()
    streams = (("stdout", stdout), ("stderr", bytes(outcome.stderr)))
    return "\n".join(
        f"{name}:\n  " + os.fsdecode(text).rstrip().replace("\n", "\n  ")
        for name, text in streams
        if text.strip()
    )

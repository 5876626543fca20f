"""Of several callers that miss at once, one runs and the others wait for its result."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Iterator

from graft.cache import keys
from graft.cache.keys import Key
from graft.errors import Interrupted, QueryFailed
from graft.query.project import Site

_CALLERS = "GRAFT_CALLERS"


def announce(site: Site, key: Key) -> dict[str, str]:
    """The variable that names this run to any graft that it starts, so that a cycle is seen."""
    return {_CALLERS: "\n".join([*_callers(), _token(site, key)])}


@contextlib.contextmanager
def take(site: Site, key: Key, stop: threading.Event | None) -> Iterator[bool]:
    """Wait until nobody else is computing this result. Yields whether somebody was."""
    callers = _callers()
    if (token := _token(site, key)) in callers:
        names = [each.split("/", 2)[-1] for each in [*callers[callers.index(token) :], token]]
        raise QueryFailed(f"queries call each other in a cycle: {' -> '.join(names)}")
    if callers or key.query.ttl == 0:  # a caller may hold the lock while it waits for us
        yield False
        return
    waited = False

    def wait() -> None:
        nonlocal waited
        if not waited:
            site.listener.explain(f"{key.query.name}: waiting for another graft's run")
        waited = True
        if stop and stop.is_set():
            raise Interrupted(signal.SIGINT)
        time.sleep(0.01)

    name = keys.digest(site.cache.workspace, key.query.name, key.inputs or key.commit)
    with site.cache.locked(name, wait):
        yield waited


def _token(site: Site, key: Key) -> str:
    return f"{site.cache.workspace}/{key.commit}/{key.query.name}"


def _callers() -> list[str]:
    return os.environ.get(_CALLERS, "").splitlines()

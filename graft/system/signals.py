"""Turn signals into an exception, which code that must finish can postpone."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from types import FrameType

from graft.errors import Interrupted


class _Shield(threading.local):
    depth = 0
    pending: int | None = None


_shield = _Shield()
_STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def raise_on_signals() -> None:
    """Make the first signal raise `Interrupted`, and ignore later ones so clean-up can finish."""

    def stop(number: int, frame: FrameType | None) -> None:
        for each in _STOPPING:
            signal.signal(each, lambda *_: None)
        if not _shield.depth:
            raise Interrupted(number)
        _shield.pending = number

    for number in _STOPPING:
        if number != signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:  # nohup
            signal.signal(number, stop)


@contextlib.contextmanager
def shielded() -> Iterator[None]:
    """Postpone `Interrupted` until the block ends."""
    _shield.depth += 1
    try:
        yield
    finally:
        _shield.depth -= 1
        if not _shield.depth and _shield.pending:
            number, _shield.pending = _shield.pending, None
            raise Interrupted(number)

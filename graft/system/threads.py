"""Worker threads that have all cleaned up and ended before their caller goes on."""

import contextlib
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from graft.system.signals import shielded


@contextlib.contextmanager
def pool(size: int, stop: threading.Event) -> Iterator[ThreadPoolExecutor]:
    """On the way out, for whatever reason, `stop` is set for the workers to see."""
    executor = ThreadPoolExecutor(size)
    try:
        yield executor
    finally:
        with shielded():
            stop.set()
            executor.shutdown(cancel_futures=True)

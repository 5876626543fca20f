"""A thread pool whose workers have all stopped by the time its block ends."""

import contextlib
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from graft.system.signals import shielded


@contextlib.contextmanager
def pool(size: int, stop: threading.Event) -> Iterator[ThreadPoolExecutor]:
    """Yield a pool. When the block ends, for any reason, set `stop` and wait for the workers."""
    executor = ThreadPoolExecutor(size)
    try:
        yield executor
    finally:
        with shielded():
            stop.set()
            executor.shutdown(cancel_futures=True)

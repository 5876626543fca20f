"""One worker of a per-file sweep, and the same as a separate process for `count` and `match`."""

import contextlib
import gc
import pickle
import select
import subprocess
import sys
import threading
from collections.abc import Sequence
from typing import Any

from graft.config import Query
from graft.errors import RepositoryError
from graft.git import repository as repositories
from graft.git.repository import Repository
from graft.query.per_file.counting import Counter
from graft.query.per_file.measurer import Measurer
from graft.query.per_file.versions import File, Step, Versions

Pair = tuple[str | None, str]  # the commit that a step starts from, if any, and the one it leads to

_START = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as worker; worker.serve()"
_UTF8_MODE = f"utf8={sys.flags.utf8_mode}"  # both processes must decode paths alike


class Worker:
    def __init__(self, versions: Versions, measurer: Measurer) -> None:
        self.versions, self.batches = versions, measurer.batches
        self.measure, self.close = measurer.measure, measurer.close

    def steps(self, pairs: Sequence[Pair]) -> dict[Pair, Step]:
        found = {}
        for pair in pairs:
            with contextlib.suppress(RepositoryError):
                found[pair] = self.versions.step(*pair)
        return found

    def call(self, method: str, argument: Any) -> Any:
        return getattr(self, method)(argument)


class WorkerProcess:
    """Passes calls to a worker in another process, which ends when its stdin does."""

    def __init__(self, repository: Repository, query: Query, prefix: str) -> None:
        self._process = None
        with contextlib.suppress(OSError):
            self._process = subprocess.Popen(
                [sys.executable, "-X", _UTF8_MODE, "-c", _START, *sys.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # so that Ctrl-C reaches only graft
            )
        self._setup = repository.git_dir, repository.root, query, prefix

    def wait_until_ready(self, stop: threading.Event) -> None:
        """Wait for the process to start, unless the sweep ends first."""
        self._send(self._setup)
        while self._process and self._process.stdout and not stop.is_set():
            if select.select([self._process.stdout], [], [], 0.005)[0]:
                self._receive()
                return

    def call(self, method: str, argument: Any) -> Any:
        """Return what the worker's method does, or None if the process has died."""
        if method != "measure":
            self._send((method, argument))
            return self._receive()
        self._send((method, list(map(tuple, argument))))  # named tuples are slow to pickle
        values = self._receive()
        return None if values is None else list(zip(argument, values, strict=True))

    def close(self) -> None:
        if process := self._process:
            self._process = None
            with contextlib.suppress(OSError), process:
                process.kill()

    def _send(self, message: object) -> None:
        try:
            if self._process and self._process.stdin:
                pickle.dump(message, self._process.stdin)
                self._process.stdin.flush()
        except OSError:
            self.close()

    def _receive(self) -> Any:
        try:
            return self._process and self._process.stdout and pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.close()
        return None


def serve() -> None:
    """Answer the calls of a `WorkerProcess`."""
    with open(0, "rb") as calls, open(1, "wb") as results:
        git_dir, root, query, prefix = pickle.load(calls)
        gc.disable()  # it would only search the same caches again and again
        repositories.tune_for_reading_history()
        repository = Repository(git_dir, root)
        worker = Worker(Versions(repository, query, prefix), Counter(repository, query))
        result: Any = None
        while True:
            pickle.dump(result, results)
            results.flush()
            method, argument = pickle.load(calls)
            if method == "measure":
                result = [value for _, value in worker.measure(list(map(File._make, argument)))]
            else:
                result = worker.call(method, argument)

"""How the evaluation tells its caller what is happening, without printing."""

import contextlib
from collections.abc import Callable
from contextlib import AbstractContextManager


class Listener:
    """Hears nothing; the command line has one that prints."""

    verbose = False

    def note(self, message: str) -> None:
        pass

    def warn(self, message: str) -> None:
        pass

    def explain(self, message: str) -> None:
        """Why something was a hit or a miss."""

    def stderr(self, chunk: bytes) -> None:
        """A running command's stderr, if `verbose`."""

    def busy(self, activity: str) -> AbstractContextManager[object]:
        return contextlib.nullcontext()

    def progress(
        self, name: str, misses: int, hits: int
    ) -> AbstractContextManager[Callable[[], None]]:
        """A sweep begins. Any thread may call the function, once for each miss that is done."""
        return contextlib.nullcontext(lambda: None)


SILENT = Listener()

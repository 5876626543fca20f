"""Run graft's code in Python's UTF-8 mode where the locale has another encoding.

graft.yaml, git and tools all spell paths in UTF-8, and an answer must not depend on the locale of
whoever asked first. The mode can be set only when Python starts.
"""

import functools
import logging
import sys
from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

from graft.errors import GraftError

_P = ParamSpec("_P")
_T = TypeVar("_T")

_CHILD = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__}; {__name__}.answer_call()"


def required(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Make each call in a child process, unless this one has UTF-8. All of it must pickle."""
    if sys.getfilesystemencoding() == "utf-8":
        return function

    @functools.wraps(function)
    def in_child(*arguments: _P.args, **keywords: _P.kwargs) -> _T:
        import pickle
        import subprocess

        command = [sys.executable, "-X", "utf8", "-c", _CHILD, *sys.path]
        call = pickle.dumps((in_child, arguments, keywords))
        done = subprocess.run(command, input=call, stdout=subprocess.PIPE)
        if done.returncode:
            cause = f"graft's process in UTF-8 mode ended with status {done.returncode}"
            raise GraftError(cause, "With PYTHONUTF8=1, graft needs no such process.")
        outcome, messages = pickle.loads(done.stdout)
        for name, level, message in messages:
            logging.getLogger(name).log(level, "%s", message)
        if isinstance(outcome, Exception):
            raise outcome
        return cast(_T, outcome)

    return in_child


def answer_call() -> None:
    """In the child: read a call, and write what it returned or raised, and what it logged."""
    import pickle

    logging.basicConfig(level=logging.INFO, handlers=[log := _Collector()])
    with open(0, "rb", closefd=False) as calls, open(1, "wb", closefd=False) as answers:
        function, arguments, keywords = pickle.load(calls)
        try:
            outcome = function(*arguments, **keywords)
        except Exception as error:  # noqa: BLE001 (the caller raises it)
            outcome = error
        pickle.dump((outcome, log.messages), answers)


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.messages: list[tuple[str, int, str]] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append((record.name, record.levelno, record.getMessage()))

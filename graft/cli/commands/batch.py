"""`graft state batch`."""

import argparse
import contextlib
import io
import json
import os
from collections.abc import Container, Iterator

from graft.cli.output import terminal
from graft.errors import GraftError
from graft.git import repository
from graft.query import evaluation
from graft.query.project import ProjectWatcher
from graft.system import jsonio

_LONGEST = 4096


def batch(args: argparse.Namespace) -> None:
    repository.limit_object_cache()
    watcher = ProjectWatcher(os.getcwd(), args.config, terminal.Console(spinner=False))
    options = evaluation.Options(cached_only=args.cached)
    with contextlib.closing(watcher):
        for line in _requests():
            try:
                project = watcher.current(same_environment=True)
                result = evaluation.answer(project, *_parse(line, project.config.queries), options)
                reply = b"".join([*result.envelope(), b"\n"])
            except GraftError as error:
                reply = jsonio.dumps({"error": str(error), "request": line[:200]}) + b"\n"
            terminal.write([reply])


def _requests() -> Iterator[str]:
    """Yield the lines of stdin as they arrive. One that is too long is cut, not kept whole."""
    with io.BufferedReader(io.FileIO(0, closefd=False)) as stream:
        encoding = json.detect_encoding(stream.peek(4)[:4])
        errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
        lines = io.TextIOWrapper(stream, encoding, errors, newline="\n")
        while line := lines.readline(_LONGEST + 1):
            rest = line
            while len(rest) > _LONGEST and not rest.endswith("\n"):
                rest = lines.readline(_LONGEST + 1)
            yield line if rest is not line else line.strip()


def _parse(line: str, queries: Container[str]) -> tuple[str, str | None]:
    """Split a request into a query's name and a revision. Either may contain spaces."""
    if not line or len(line) > _LONGEST:
        problem = f"longer than the limit of {_LONGEST:,} characters" if line else "empty"
        raise GraftError(f"the request is {problem}", "Write NAME or NAME REF.")
    splits = ([line], line.split(None, 1), line.rsplit(None, 1))
    name, *revision = next((words for words in splits if words[0] in queries), splits[1])
    return name, revision[0] if revision else None

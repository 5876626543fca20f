"""`graft state batch`."""

import argparse
import codecs
import io
import json
import os
from collections.abc import Iterator

from graft.cache.entry import Result
from graft.cli.output import terminal
from graft.errors import GraftError
from graft.git import repository
from graft.git.worktree.temporary import Worktrees
from graft.query.evaluation import Evaluation, Options
from graft.query.project import LiveSite, Site
from graft.system import jsonio

_LONGEST = 4096


def batch(args: argparse.Namespace) -> int:
    repository.cache_little()
    live = LiveSite(os.getcwd(), args.config, terminal.Console(spinner=False))
    options = Options(cached_only=args.cached)
    site = live.current()
    with Worktrees(site.repository) as worktrees:
        for line in _requests():
            try:
                if site is not (site := live.current()):
                    worktrees.close()  # they were written under other settings
                result = _answer(site, line, options, worktrees)
                reply = b"".join([*result.envelope(), b"\n"])
            except GraftError as error:
                reply = jsonio.dumps({"error": str(error), "request": line[:200]}) + b"\n"
            terminal.write([reply])
    return 0


def _requests() -> Iterator[str]:
    with io.BufferedReader(io.FileIO(0, closefd=False)) as stream:
        encoding = json.detect_encoding(stream.peek(4)[:4])
        errors = (
            "surrogateescape" if codecs.lookup(encoding).name.startswith("utf-8") else "replace"
        )
        lines = io.TextIOWrapper(stream, encoding, errors, newline="\n")
        while line := lines.readline(_LONGEST + 1):
            rest = line
            while len(rest) > _LONGEST and not rest.endswith("\n"):
                rest = lines.readline(_LONGEST + 1)
            yield line if rest is not line else line.strip()


def _answer(site: Site, line: str, options: Options, worktrees: Worktrees) -> Result:
    if not line or len(line) > _LONGEST:
        problem = f"longer than the limit of {_LONGEST:,} characters" if line else "empty"
        raise GraftError(f"the request is {problem}", "Write NAME or NAME REF.")
    queries = site.config.queries
    # Names may hold spaces, and so may revisions.
    splits = ([line], line.split(None, 1), line.rsplit(None, 1))
    name, *revision = next((words for words in splits if words[0] in queries), splits[1])
    query = site.config.query(name)
    commit = site.repository.resolve(revision[0]) if revision else None
    return Evaluation(site, commit, options, worktrees).answer(query)

"""The Python interface."""

from __future__ import annotations

import contextlib
import logging
import os

from graft.cache.entry import Result
from graft.errors import GraftError, NotCached
from graft.history import rows, sweep
from graft.history.rows import Row
from graft.history.selection import Selection
from graft.query import evaluation, invalidation
from graft.query.project import LiveSite
from graft.system.reporter import Listener

_log = logging.getLogger("graft")


class _Logged(Listener):
    def note(self, message: str) -> None:
        _log.info("%s", message)

    def warn(self, message: str) -> None:
        _log.warning("%s", message)


class Project:
    """The queries of one graft.yaml. Each call sees the file and the repository as they are then.

    Use one for each thread. Notes and warnings go to the logger `graft`.
    """

    def __init__(self, site: LiveSite) -> None:
        self._site = site

    @classmethod
    def open(
        cls, path: str | os.PathLike[str] = ".", config: str | os.PathLike[str] | None = None
    ) -> Project:
        """The nearest graft.yaml in or above `path`, or the file `config` for that repository."""
        config_file = None if config is None else os.path.abspath(config)
        return cls(LiveSite(os.path.abspath(path), config_file, _Logged()))

    @property
    def queries(self) -> list[str]:
        return list(self._site.current().config.queries)

    def query(self, name: str, commit: str | None = None, refresh: bool = False) -> Result:
        """Answer about any revision or, by default, about the working tree."""
        options = evaluation.Options(refresh=refresh)
        return evaluation.answer(self._site.current(), name, commit, options)

    def history(
        self,
        name: str,
        range: str | None = None,
        *,
        n: int | None = None,
        since: str | None = None,
        tags: str | bool = False,
        every: str | None = None,
        sample: int | None = None,
        all_parents: bool = False,
        cached: bool = False,
        jq: str | None = None,
        jobs: int = 1,
    ) -> list[Row]:
        """One row a commit, oldest first, as `graft state history` selects them.

        A commit that fails has an `error` instead of `data`, even if all do.
        """
        if jobs < 1:
            raise GraftError("jobs must be at least 1")
        glob = "*" if tags is True else tags or None
        selection = Selection(range, n, since, glob, every, sample, all_parents)
        runner = None if cached else sweep.locally(jobs)
        found: list[Row] = []
        with contextlib.suppress(rows.AllFailed, NotCached):
            for row in rows.history(self._site.current(), name, selection, runner, jq):
                found.append(row)
        return found

    def invalidate(self, name: str | None = None, commit: str | None = None) -> int:
        """Forget results of one query or all, at one commit or all. Returns how many."""
        return invalidation.invalidate(self._site.current(), name, commit)

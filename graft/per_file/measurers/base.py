"""What a sweep asks of every measurer."""

import abc
import stat
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from graft.config import Query
from graft.errors import GraftError
from graft.git.repository import Repository
from graft.git.trees.objects import Objects
from graft.git.trees.tree_diff import Changes, Entry, TreeDiff
from graft.per_file.selection import FileSelection
from graft.per_file.versions import FileVersion, Step

Batch = list[FileVersion]

# A file's value is compact JSON: a number, an object of numbers, a sorted array of findings, or
# null if it counts as nothing. An error takes its place if the file could not be measured.
Values = list[tuple[FileVersion, bytes | GraftError]]


class Workers(NamedTuple):
    """What a sweep may use to measure files."""

    processes: int = 1  # that read git's objects
    commands: int = 1  # how many of the user's may run at once
    stop: threading.Event | None = None  # ends a command that runs in the caller's thread
    # Runs a query's batches elsewhere, in place of `commands`.
    cluster: Callable[[Query, list[Batch]], AbstractContextManager[Iterator[Values]]] | None = None


# Sets out to measure the files of each measurer, which come oldest first. The values arrive a batch
# at a time and in any order. An error that is raised instead ends the sweep.
Pool = Callable[
    [Mapping[Any, list[FileVersion]], Workers],
    AbstractContextManager[Iterator[tuple["Measurer", Values]]],
]


class Measurer(abc.ABC):
    """One query's way to give a file a value. Each thread needs its own."""

    # If so, values are worth waiting for another sweep, and their sums are too large to store.
    runs_commands = False

    def __init__(self, repository: Repository, query: Query, prefix: str) -> None:
        self.repository, self.query, self.prefix = repository, query, prefix
        self.selection, self.objects = FileSelection(query, prefix), Objects(repository)
        self.trees = TreeDiff(self.objects, self.selection.matches, self.selection.may_match_below)

    @property
    @abc.abstractmethod
    def pool(self) -> Pool:
        """Measurers that have the same pool are served by one call of it."""

    @abc.abstractmethod
    def version(self, path: str, entry: Entry) -> str:
        """Return the version of a regular file."""

    def key(self, path: str, version: str) -> str:
        """Return what a file's value is stored under."""
        return version

    def step(self, old: str | None, new: str, changes: Changes) -> Step:
        """Return how the measured files differ, given changes that may be of other files too."""
        step, is_measured = {}, self.selection.is_measured
        for path, (before, after) in changes.items():
            if is_measured(path):
                version = self._version_if_regular(path, after)
                if version != self._version_if_regular(path, before):
                    step[path] = version
        return step

    def files(self, commit: str) -> Step:
        """Return the version of each measured file of a commit."""
        return self.step(None, commit, self.trees.between(None, commit))

    def _version_if_regular(self, path: str, entry: Entry | None) -> str:
        return "" if entry is None or stat.S_ISLNK(entry[0]) else self.version(path, entry)

"""Read the copies of a change's tasks.md that other checkouts and commits have."""

import contextlib
import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from graft.errors import RepositoryError
from graft.git import branches, commits
from graft.git.repository import Repository
from graft.system import files
from graft.work.store import MAX_SIZE
from graft.work.tasks import checklist
from graft.work.tasks.checklist import Checklist, Item

Items = dict[str, Item]  # by label
Content = tuple[tuple[str, bytes], ...]  # each tasks.md of a change, after its labels' prefix


class Place(NamedTuple):
    """A checkout, or a commit, that may have a copy of each tasks.md."""

    name: str  # a checkout's path, a branch or a pull request
    commit: str | None = None  # None for a checkout, whose files count as they are on disk


class Copies:
    """Reads and parses each copy once. One that is missing or unreadable has no tasks.

    Of a change's nested files, it reads those that the copy in `plans` has.
    """

    def __init__(self, repository: Repository, plans: dict[str, Checklist]) -> None:
        self._repository, self._plans = repository, plans
        self.head = functools.cache(branches.head_at)
        self.content = functools.cache(self._content)
        self._parse = functools.cache(_parse)
        self._archives = functools.cache(self._list_archives)
        self._fork = functools.cache(functools.partial(commits.merge_base, repository))
        self._versions = functools.cache(functools.partial(branches.versions, repository))

    def items(self, place: Place, change: str) -> Items:
        return self._parse(self.content(place, change))

    def archived(self, place: Place, change: str, home: str) -> Items:
        """Return the tasks of a change that a place has archived, and the checkout `home` not."""
        names = self._archives(place).get(change, [])
        new = [name for name in names if name not in self._archives(Place(home)).get(change, [])]
        return self._parse(self.content(place, change, f"archive/{new[-1]}")) if new else {}

    def at_fork(self, place: Place, root: str, change: str) -> Items:
        """Return the tasks as they were when a place and the checkout `root` last met."""
        with contextlib.suppress(RepositoryError):
            if fork := self._fork_of(place, root):
                return self.items(Place(fork, fork), change)
        return {}

    def since_fork(self, place: Place, root: str, change: str) -> Iterator[Items]:
        """Yield each version that the checkout `root` has committed since it met a place."""
        with contextlib.suppress(RepositoryError):
            if (fork := self._fork_of(place, root)) and (tip := self.head(root)[0]):
                for commit in self._versions(fork, tip, f"{checklist.CHANGES}/{change}"):
                    yield self.items(Place(commit, commit), change)

    def _fork_of(self, place: Place, root: str) -> str | None:
        ours, theirs = self.head(root)[0], place.commit or self.head(place.name)[0]
        return self._fork(ours, theirs) if ours and theirs else None

    def _content(self, place: Place, change: str, folder: str = "") -> Content:
        return tuple(
            (prefix, raw)
            for prefix in self._plans[change].files
            if (raw := self._read(place, f"{folder or change}/{prefix}".rstrip("/")))
        )

    def _read(self, place: Place, folder: str) -> bytes:
        try:
            if place.commit is None:
                return files.read(checklist.path_in(place.name, folder), MAX_SIZE)
            path = checklist.path_in("", folder)[1:]
            return commits.read_file(self._repository, place.commit, path) or b""
        except (OSError, RepositoryError):
            return b""

    def _list_archives(self, place: Place) -> dict[str, list[str]]:
        folder, found = f"{checklist.CHANGES}/archive", dict[str, list[str]]()
        with contextlib.suppress(OSError, RepositoryError):
            if place.commit:
                names = branches.names_in(self._repository, place.commit, folder)
            else:
                names = files.names_in(f"{place.name}/{folder}")
            for name in names:
                found.setdefault(checklist.undated(name), []).append(name)
        return found


def _parse(content: Content) -> Items:
    items: Items = {}
    for prefix, raw in content:
        text = raw.decode(checklist.codec(raw), "replace")
        items |= checklist.prefixed(prefix, checklist.parse(text))
    return items


def match(ours: Items, theirs: Items) -> dict[str, Item]:
    """Return the other copy's item for each of our labels: by its words, or else by its label."""
    found = {
        label: theirs[label]
        for label, item in ours.items()
        if label in theirs and theirs[label].description == item.description
    }
    if len(found) in (len(ours), len(theirs)):
        return found
    by_words: dict[tuple[str, ...], list[Item]] = {}
    for label, item in theirs.items():
        if label not in found:
            by_words.setdefault(_words(item), []).append(item)
    for label, item in ours.items():
        if label not in found and (same := by_words.get(_words(item))):
            found[label] = same.pop(0)
    reworded = (item for left in by_words.values() for item in left if item.label in ours)
    return {item.label: item for item in reworded} | found


def ticked(ours: Items, theirs: Items) -> set[str]:
    """Return those of our labels whose box is ticked in the other copy."""
    return {label for label, item in match(ours, theirs).items() if item.done}


def _words(item: Item) -> tuple[str, ...]:
    """Return the folder of an item's file, and then its words."""
    words = re.findall(r"\w+", checklist.without_needs(item.description).casefold())
    return item.label.rpartition("/")[0], *words

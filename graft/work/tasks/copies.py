"""Read the copies of a change's tasks.md that other checkouts and commits have."""

import contextlib
import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from graft.errors import RepositoryError
from graft.git import branches, commits
from graft.system import files
from graft.work.store import MAX_SIZE
from graft.work.tasks import checklist
from graft.work.tasks.checklist import Item
from graft.work.tasks.graph import Graph

Items = dict[str, Item]  # by label
Content = tuple[tuple[str, bytes], ...]  # each tasks.md of a change, after its labels' prefix

_MAYBE_TICKED = re.compile(rb"\[\0*[xX]")


class Place(NamedTuple):
    """A checkout, or a commit, that may have a copy of each tasks.md."""

    name: str  # a checkout's path, a branch or a pull request
    commit: str | None = None  # None for a checkout, whose files count as they are on disk


class Copies:
    """Reads each copy once. One that is missing or unreadable has no tasks."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._repository = repository = graph.store.location.require_repository()
        self.head = functools.cache(branches.head_at)
        self.content = functools.cache(self._content)
        self._archives = functools.cache(self._list_archives)
        self._fork = functools.cache(functools.partial(commits.merge_base, repository))
        self._versions = functools.cache(functools.partial(branches.versions, repository))

    def items(self, place: Place, change: str) -> Items:
        """Return a change's tasks in a place, even if that has archived it and its home not."""
        if content := self.content(place, change):
            return _parse(content)
        home = self._graph.roots[change]
        if new := self.archived_since(Place(home), place, change):
            return _parse(self._content(place, change, f"archive/{max(new)}"))
        return {}

    def archived_since(self, old: Place, new: Place, change: str) -> set[str]:
        """Return the change's directories in the archive that only the place `new` has."""
        return {*self._archives(new).get(change, ())} - {*self._archives(old).get(change, ())}

    def before_deletion(self, place: Place, change: str) -> Place:
        """Return the last commit with a change that a commit has deleted, or else the place."""
        if place.commit and not self.content(place, change) and not self.items(place, change):
            with contextlib.suppress(RepositoryError):
                fork = self._fork_of(place, self._graph.roots[change])
                if fork and self.content(Place(fork, fork), change):
                    found = self._versions(fork, place.commit, f"{checklist.CHANGES}/{change}")
                    return Place(place.name, found[0])
        return place

    def ticked(self, place: Place, change: str) -> set[str]:
        """Return the labels of the change's home whose box is ticked in a place."""
        content = self.content(place, change)
        if content and not any(_MAYBE_TICKED.search(raw) for _, raw in content):
            return set()
        return ticked(self._graph.checklists[change].items, self.items(place, change))

    def has_same_plan(self, place: Place, change: str) -> bool:
        """Tell quickly that a copy differs from the home's in nothing but its ticks."""
        ours, theirs = (
            [(prefix, raw.replace(b"[x]", b"[ ]")) for prefix, raw in self.content(each, change)]
            for each in (Place(self._graph.roots[change]), place)
        )
        return ours == theirs

    def shares_tick(self, place: Place, root: str, id: str) -> bool:
        """Tell whether a task was already ticked when a place and the checkout `root` last met."""
        change, _, label = id.partition("/")
        plan = self._graph.checklists[change].items
        return label in ticked(plan, self.at_fork(place, root, change))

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

    def _content(self, place: Place, change: str, folder: str | None = None) -> Content:
        """Read the files that the change's home has, from its directory or from `folder`."""
        found = []
        for prefix in self._graph.checklists[change].files:
            path = f"{checklist.CHANGES}/{folder or change}/{prefix}tasks.md"
            with contextlib.suppress(OSError, RepositoryError):
                if place.commit is None:
                    found.append((prefix, files.read(f"{place.name}/{path}", MAX_SIZE)))
                elif raw := commits.read_file(self._repository, place.commit, path):
                    found.append((prefix, raw))
        return tuple(found)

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


@functools.lru_cache(maxsize=32)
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
    """Return the directory of a task's file, and then its words."""
    words = re.findall(r"\w+", checklist.without_needs(item.description).casefold())
    return item.label.rpartition("/")[0], *words

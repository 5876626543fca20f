"""Find how the working tree differs from HEAD, as `git status` does.

pygit2's own status trusts too much for a cache (assume-unchanged, core.trustctime, dropped `!`
rules) and too little (sparse checkouts, LFS). So this module walks the tree itself, which also
yields the file signatures that a receipt needs. A later scan reads only the directories in which
a signature has changed.
"""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from graft.errors import RepositoryError
from graft.fastpath import Signature, dependencies, receipt, signature
from graft.fastpath.dependencies import Dependencies
from graft.git import settings
from graft.git.repository import Repository
from graft.git.status import index
from graft.git.status.changes import Change, Folded, Kind, Marker, SubmoduleHead, state_of
from graft.git.status.folding import Folding
from graft.git.status.ignores import Ignores
from graft.git.status.index import Index
from graft.git.workarounds import IndexEntry

_WORTH_SAVING = 1000  # files that had to be read afresh
_RULE_FILES = (".gitignore", ".gitattributes")


@dataclass
class Scan:
    """The working tree at one moment. Paths are from its root, and include those in submodules."""

    commit: str
    changes: list[Change] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)  # directories end with a slash
    submodules: set[str] = field(default_factory=set)
    signatures: dict[str, Signature] = field(default_factory=dict)  # of files that are not ignored
    directories: dict[str, Signature] = field(default_factory=dict)  # the root is "."
    started_at: int = field(default_factory=time.time_ns, compare=False)
    error: RepositoryError | None = None  # why the changes are unknown

    def paths(self, *kinds: Kind) -> list[str]:
        return sorted({change.path for change in self.changes if change.kind in kinds})

    def own_edits(self) -> list[Change]:
        """Return what the user may have edited, staged or added, outside other repositories."""
        nested = (each.path for each in self.changes if each.state is Marker.NESTED_REPOSITORY)
        submodules = (*(f"{path}/" for path in self.submodules), *(path[:-4] for path in nested))
        return [
            each
            for each in self.changes
            if each.kind is not Kind.MISSING
            and not isinstance(each.state, Folded)
            and not f"{each.path}/".startswith(submodules)
        ]


class _Directory(NamedTuple):
    """What a scan found directly in one directory."""

    files: dict[str, Signature]  # those that are not ignored
    watched: dict[str, Signature]  # the directory itself, and rule files that are ignored
    ignored: list[str]
    subdirectories: list[str]
    changes: list[Change]
    submodules: dict[str, str | None]  # path -> the staged commit, or None if it is deleted
    aliases: dict[str, list[str]]  # subdirectory -> its other spellings, on a disk that folds names
    reusable: bool = True

    def rules(self, prefix: str) -> list[object]:
        """Return what the findings in subdirectories rest on."""
        paths = (prefix + name for name in _RULE_FILES)
        return [self.aliases, *(self.files.get(path) or self.watched.get(path) for path in paths)]

    def to_saved(self) -> tuple[object, ...]:
        """Return values that `marshal` can save. A directory with changes has to be read again."""
        return (*self[:4], [], self.submodules, self.aliases, not self.changes)


class _Previous(NamedTuple):
    scan: Scan
    needs: Dependencies  # HEAD, the index, git's settings and every signature
    entries: Index
    directories: dict[str, _Directory]


class Scanner:
    """Scans working trees. Each scan starts from the last, which for a large tree is on disk."""

    def __init__(self) -> None:
        self._previous: dict[str, _Previous] = {}
        self._frozen = False

    def freeze(self) -> None:
        """From now on, return the last scan of a tree instead of scanning it again."""
        self._frozen = True

    def scan(self, repository: Repository) -> Scan:
        name = f"scan of {repository.root} against {repository.git_dir}"
        if self._frozen and (previous := self._previous.get(name)):
            dependencies.include(previous.needs)
            return previous.scan
        with dependencies.recording() as needs:
            settings.track_all(repository)
            index_path = index.locate(repository)
            repository = repository.reopen()  # libgit2 caches rule files by size and mtime
            scan = Scan(repository.resolve("HEAD"))
            try:
                with repository.attempting("compare the working tree with HEAD"):
                    entries, known = self._starting_point(name, scan.commit)
                    entries = entries or index.read(repository, index_path, scan.commit)
                    directories = _Walk(self, repository, entries, scan).run(known)
            except RepositoryError as error:
                dependencies.mark_uncacheable()
                scan.error = error
                return scan
        self._previous[name] = _Previous(scan, needs, entries, directories)
        fresh = (each for path, each in directories.items() if each is not known.get(path))
        if sum(len(each.files) for each in fresh) >= _WORTH_SAVING:
            saved = {path: each.to_saved() for path, each in directories.items()}
            receipt.save_value(name, (scan.commit, tuple(entries), saved), needs)
        return scan

    def _starting_point(self, name: str, commit: str) -> tuple[Index | None, dict[str, _Directory]]:
        """Return the index and the directories of the last scan, unless git's own files changed."""
        previous = self._previous.pop(name, None)
        if previous and previous.scan.commit == commit and previous.needs.unchanged():
            return previous.entries, previous.directories
        saved_commit, entries, directories = receipt.load_value(name) or (None, (), {})
        if saved_commit != commit:
            return None, {}
        return Index(*entries), {path: _Directory(*each) for path, each in directories.items()}


class _Walk:
    """Fills in one `Scan`."""

    def __init__(self, scanner: Scanner, repository: Repository, index: Index, scan: Scan) -> None:
        self._scanner, self._repository, self._index, self._scan = scanner, repository, index, scan
        self._root = repository.root or ""
        self._ignores = Ignores(repository)
        self._folding = Folding(repository)
        self._settled_before = time.time_ns() - dependencies.SETTLED_AFTER

    @cached_property
    def _comparer(self) -> index.FileComparer:
        return index.FileComparer(self._repository, self._index)

    @cached_property
    def _tracked_subdirectories(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for parent, _, name in (path.rpartition("/") for path in self._index.directories if path):
            names.setdefault(parent, []).append(name)
        return names

    def run(self, known: dict[str, _Directory]) -> dict[str, _Directory]:
        """Walk the tree and return its directories, reusing the `known` ones that are unchanged."""
        scan, directories = self._scan, {}
        watched: dict[str, Signature] = {}
        files: dict[str, Signature] = {}
        aliases: dict[str, list[str]] = {}
        pending = [("", True)]
        self._root_fd = os.open(self._root, os.O_RDONLY | os.O_DIRECTORY)
        try:
            while pending:
                path, same_rules = pending.pop()
                found = old = known.get(path) if same_rules else None
                if found is None or not self._is_unchanged(found):
                    prefix = path and f"{path}/"
                    found = self._read_directory(path, prefix, aliases.get(path, []))
                    same_rules = old is not None and old.rules(prefix) == found.rules(prefix)
                directories[path] = found
                aliases |= found.aliases
                if own := found.watched.get(path or "."):
                    scan.directories[path or "."] = own
                watched |= found.watched
                files |= found.files
                scan.changes += found.changes
                scan.ignored += found.ignored
                scan.submodules.update(found.submodules)
                staged = ((each, commit) for each, commit in found.submodules.items() if commit)
                empty = [each for each, commit in staged if not self._scan_submodule(each, commit)]
                pending += ((each, same_rules) for each in found.subdirectories + empty)
        finally:
            os.close(self._root_fd)
        gone = _Directory({}, {}, [], [], scan.changes, {}, {})
        for path in set(self._index.directories).difference(directories, *aliases.values()):
            _add_deletions(self._index.entries(path), gone)
        scan.submodules.update(gone.submodules, self._index.staged_submodules)
        scan.changes += self._index.staged_changes()
        scan.changes.sort(key=lambda change: (change.path, change.kind.name))
        scan.signatures |= files
        dependencies.track_tree(self._root, files | watched)
        return directories

    def _is_unchanged(self, known: _Directory) -> bool:
        lstat, root = os.lstat, self._root_fd
        try:
            return known.reusable and all(
                [signature(lstat(path, dir_fd=root)) for path in group] == list(group.values())
                for group in (known.watched, known.files)
            )
        except OSError:
            return False

    def _stat(self, path: str, signatures: dict[str, Signature]) -> os.stat_result | None:
        """Return a path's `lstat` and add its signature to `signatures`, unless it has vanished."""
        try:
            found: os.stat_result | None = os.lstat(path, dir_fd=self._root_fd)
        except (FileNotFoundError, NotADirectoryError):
            found = None
        if found is None or found.st_ctime_ns >= self._settled_before:
            found = dependencies.settled_stat(os.lstat, f"{self._root}/{path}")
        if found is None:
            dependencies.mark_uncacheable()
        else:
            signatures[path] = signature(found)
        return found

    def _read_directory(self, directory: str, prefix: str, aliases: list[str]) -> _Directory:
        found, unseen = _Directory({}, {}, [], [], [], {}, {}), self._index.entries(directory)
        self._stat(directory or ".", found.watched)
        try:
            listing = list(os.scandir(f"{self._root}/{directory}"))
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            listing = []
        if self._folding.possible:
            listing = self._add_folded(listing, [directory, *aliases], unseen, found)
        for item in listing:
            path = prefix + item.name
            is_directory, entry = item.is_dir(follow_symlinks=False), unseen.get(path)
            if entry is None or is_directory != (entry.mode == index.SUBMODULE):
                self._add_untracked(path, item, found)
            elif is_directory:
                found.submodules[path] = unseen.pop(path).id.hex()
            elif (stat := self._stat(path, found.files)) and (
                change := self._comparer.change(path, unseen.pop(path), stat)
            ):
                found.changes.append(change)
        _add_deletions(unseen, found)
        return found

    def _add_folded(
        self,
        listing: list[os.DirEntry[str]],
        spellings: list[str],
        unseen: dict[str, IndexEntry],
        found: _Directory,
    ) -> list[os.DirEntry[str]]:
        """Add what has several spellings in a directory, and return the rest of its listing."""
        prefixes, rest = [each and f"{each}/" for each in spellings], []
        for alias in spellings[1:]:
            unseen |= self._index.entries(alias)
        tracked = [path.rpartition("/")[2] for path in unseen]
        tracked += (
            name for each in spellings for name in self._tracked_subdirectories.get(each, ())
        )
        others = self._folding.other_names(prefixes[0], {item.name for item in listing}, tracked)
        for item in listing:
            lower = item.name.lower()  # git reads its rules from a .GitIgnore too
            if lower in _RULE_FILES and self._folding.exists(prefixes[0] + lower):
                self._stat(prefixes[0] + lower, found.watched)
            if len(prefixes) == 1 and item.name not in others:
                rest.append(item)
            else:
                names = item.name, *others.get(item.name, ())
                self._add_spellings([p + n for p in prefixes for n in names], item, unseen, found)
        return rest

    def _add_spellings(
        self,
        paths: list[str],
        item: os.DirEntry[str],
        unseen: dict[str, IndexEntry],
        found: _Directory,
    ) -> None:
        """Add one item under all of its `paths`, as `inputs` may name any. The disk's is first.

        Only that one gets a signature, so an overlay deletes the others and copies that one.
        """
        is_directory = item.is_dir(follow_symlinks=False)
        entries = {
            path: unseen.pop(path)
            for path in paths
            if path in unseen and is_directory == (unseen[path].mode == index.SUBMODULE)
        }
        if not entries:
            self._add_untracked(paths[0], item, found, paths[1:])
        elif stat := self._stat(paths[0], found.watched if is_directory else found.files):
            kinds = set()
            if is_directory:  # an overlay cannot move a submodule
                found.submodules.update({path: entry.id.hex() for path, entry in entries.items()})
            else:
                changes = [self._comparer.change(*each, stat) for each in entries.items()]
                if all(changes):  # else the file is what git wrote for one of the paths
                    found.changes.extend(filter(None, changes))
                    kinds = {change.kind for change in changes if change}
            lacking = is_directory or len(entries) > 1 or Kind.MISSING in kinds
            marks = {Kind.MISSING} if lacking else {Kind.UNVERIFIED}
            if kinds - {Kind.MISSING}:
                marks.add(Kind.UNVERIFIED)  # so that an overlay copies the edit
            state = Folded(signature(stat))
            found.changes.extend(Change(path, kind, state) for path in paths for kind in marks)

    def _add_untracked(
        self, path: str, item: os.DirEntry[str], found: _Directory, aliases: Sequence[str] = ()
    ) -> None:
        """Add something that is no entry of the index. A directory may hold entries."""
        is_directory, tracked = item.is_dir(follow_symlinks=False), self._index.directories
        holds_entries = is_directory and (path in tracked or any(a in tracked for a in aliases))
        if self._folding.possible and not holds_entries and not aliases:
            path = self._folding.composed(path)
        paths, slash = (path, *aliases), "/" if is_directory else ""
        if item.name == ".git":
            if path != ".git" and not any(os.path.dirname(each) in tracked for each in paths):
                found.changes.append(Change(path, Kind.UNTRACKED, Marker.NESTED_REPOSITORY))
        elif not holds_entries and self._folding.composed(path) + slash in self._ignores:
            found.ignored.extend(each + slash for each in paths)
            if item.name in _RULE_FILES:
                self._stat(path, found.watched)
        elif is_directory:
            found.subdirectories.append(path)
            if aliases:
                found.aliases[path] = list(aliases)
        elif (item.is_symlink() or item.is_file()) and (stat := self._stat(path, found.files)):
            state = state_of(item.path, stat)
            found.changes.extend(Change(each, Kind.UNTRACKED, state) for each in paths)

    def _scan_submodule(self, path: str, staged_commit: str) -> bool:
        """Add a submodule's changes to the scan. Returns False if it is not checked out."""
        scan, full = self._scan, f"{self._root}/{path}"
        if not os.path.lexists(f"{full}/.git"):
            scan.changes.append(Change(path, Kind.MISSING, Marker.EMPTY_SUBMODULE))
            return False
        module = Repository.discover(full)
        if module.root != full:
            raise RepositoryError(f"the submodule at {path} has a broken .git")
        inner = self._scanner.scan(module)
        if inner.error:
            raise inner.error
        if inner.commit != staged_commit:
            scan.changes.append(Change(path, Kind.EDITED, SubmoduleHead(inner.commit)))
        scan.changes += (each._replace(path=f"{path}/{each.path}") for each in inner.changes)
        scan.submodules.update(f"{path}/{each}" for each in inner.submodules)
        scan.ignored += (f"{path}/{each}" for each in inner.ignored)
        scan.signatures |= {f"{path}/{each}": known for each, known in inner.signatures.items()}
        for each, known in inner.directories.items():
            scan.directories[f"{path}/{each}".removesuffix("/.")] = known
        return True


def _add_deletions(entries: dict[str, IndexEntry], found: _Directory) -> None:
    for path, entry in entries.items():
        found.changes.append(index.deletion(path, entry))
        if entry.mode == index.SUBMODULE:
            found.submodules[path] = None

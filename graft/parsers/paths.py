"""Turn the paths that tools write into paths from the repository's root."""

import copy
import functools
import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Protocol, Self

_ABSOLUTE = r"[/\\]|[A-Za-z]:[/\\]|file:/"
_INSTALLED = (
    r"(?i)/(?:(?:site|dist)-packages|node_modules|\.?venv|\.tox|\.nox|\.m2|\.gradle|\.nuget"
    r"|\.cargo|\.rustup|\.conan2?|pkg/mod|gems|hostedtoolcache|typeshed|lib(?:64)?/python[\d.]+"
    r"|Python\d*/Lib|Program Files[^/]*|[^/]+\.sdk)/"
    r"|^/(?:usr/(?!(?:local/)?(?:src|app)/)|lib(?:64)?/|etc/|nix/store/|rustc/|opt/homebrew/"
    r"|opt/conda/|Library/|System/|Applications/)"
)
_GITHUB_CHECKOUT = r"(?:/(?:home|Users)/runner/work|.*/_work|/__w|[A-Za-z]:/a)/([^/]+)/\1/"


class Tree(Protocol):
    """The files that a report is about, by their paths from the repository's root."""

    def has(self, path: str) -> bool:
        """Return whether a file exists. This is cheap."""

    def paths(self) -> Collection[str]:
        """Return all tracked files. This is costly."""

    def read(self, path: str) -> bytes | None: ...


def is_installed(path: str) -> bool:
    """Return whether a path lies among installed packages or the system's files."""
    return re.search(_INSTALLED, path.replace("\\", "/")) is not None


class PathResolver:
    """Find the files that reports name. A path that fits no file, or several, stays as written.

    `directory` is where the command ran, as "" or "a/b/". `roots` are the absolute directories
    that stand for the repository's root.
    """

    def __init__(self, tree: Tree, directory: str, roots: Sequence[str]) -> None:
        self.tree = tree
        self.directory = directory
        # The longest comes first, since a temporary worktree may lie within the checkout.
        self._roots = sorted({root.rstrip("/") + "/" for root in roots}, key=len, reverse=True)
        self._by_name = functools.cache(lambda: _by_name(tree))  # which copies share
        self._location = ""

    def for_report(self, location: str) -> Self:
        """Return a resolver that also goes by where a report lies, such as `api/lcov.info`."""
        resolver = copy.copy(self)
        resolver._location = location
        return resolver

    def near_report(self, candidates: Collection[str]) -> list[str]:
        """Return the files, or directories with a final slash, that the report's location names."""
        folders = {each: re.sub("/src/.*", "/", each).split("/")[:-1] for each in candidates}
        shared = {name for names in folders.values() for name in names}
        shared.intersection_update(*folders.values())
        scores = {}
        for candidate, names in folders.items():
            telling = [name for name in names if name not in shared]
            if telling and (innermost := self._naming(telling[-1])):
                scores[candidate] = innermost, sum(map(self._naming, telling))
        return [each for each, score in scores.items() if score == max(scores.values())]

    def _naming(self, folder: str) -> int:
        """Return how well the location names a folder: as `api/x.info` does, or `x-api.info`."""
        stem = posixpath.splitext(self._location)[0]
        if folder in stem.split("/"):
            return len(self._location)  # more than any words
        return len(folder) if re.search(rf"(?<![^\W_]){re.escape(folder)}(?![^\W_])", stem) else 0

    def resolve_all(self, written: Iterable[str]) -> dict[str, str]:
        """Return the path from the root for each path of one report."""
        names = list(dict.fromkeys(written))
        found = self.find_all(names)
        return {name: found.get(name) or self.below_root(name) or name for name in names}

    def find_all(self, written: Iterable[str]) -> dict[str, str]:
        """Return the file for those paths of one report that name exactly one."""
        found, relative, elsewhere = {}, {}, {}
        ran_here = False
        for name in written:
            path = self._with_lost_bytes(_normalise(name))
            if "\0" in path:
                continue
            if "\\" in name and self.has(self.directory + name):
                found[name] = self.directory + name
            elif not self.is_absolute(path):
                relative[name] = path
            elif inside := self._with_lost_bytes(self.below_root(name) or ""):
                ran_here = True
                if self.has(inside):
                    found[name] = inside
            else:
                elsewhere[name] = path
        files = self._find_relative(set(relative.values()))
        outside = set(elsewhere.values())
        if ran_here:  # so the other absolute paths really are outside the repository
            outside = {path for path in outside if re.match(_GITHUB_CHECKOUT, path)}
        elif files:  # a tool that writes relative paths writes absolute ones for a library's files
            outside = {path for path in outside if not re.search("^/opt/|/include/", path)}
        files |= self._find_foreign(outside, by_name_alone=not files)
        pending = relative | elsewhere
        return found | {name: files[path] for name, path in pending.items() if path in files}

    @staticmethod
    def is_absolute(written: str) -> bool:
        return re.match(_ABSOLUTE, written) is not None

    def below_root(self, written: str) -> str | None:
        """Return an absolute path from the root on, if it lies below one of the roots."""
        path = _normalise(written) + "/"
        inside = (path[len(root) : -1] or "." for root in self._roots if path.startswith(root))
        return next(inside, None)

    def without_roots(self, text: str) -> str:
        """Return a message or a test's name without the roots, which differ from run to run."""
        for root in self._roots:
            text = text.replace(root, "") if root != "/" else text
        return text

    def names_a_file(self, written: str) -> bool:
        return bool(self._from(self.directory, self.below_root(written) or written))

    def ending_with(self, endings: set[str]) -> dict[str, list[str]]:
        """Return the tracked files whose last components are each of `endings`."""
        found = defaultdict(list)
        for name in {posixpath.basename(ending) for ending in endings}:
            for path in self._by_name().get(name, ()):
                for _, ending in _splits("/" + path):
                    if ending in endings:
                        found[ending].append(path)
        return found

    def _with_lost_bytes(self, path: str) -> str:
        """Restore the names that are not UTF-8, in which decoding left replacement characters."""
        if "\ufffd" not in path:
            return path
        spellings = ((name, self._spellings.get(name, ())) for name in path.split("/"))
        return "/".join(min(real) if len(real) == 1 else name for name, real in spellings)

    @functools.cached_property
    def _spellings(self) -> dict[str, set[str]]:
        """The names in paths that are not ASCII, by what decoding leaves of them."""
        names = defaultdict(set)
        for path in self.tree.paths():
            for name in () if path.isascii() else path.split("/"):
                names[os.fsencode(name).decode(errors="replace")].add(name)
        return names

    def has(self, path: str) -> bool:
        """Return whether any text is the path of a file, from the root."""
        outside = path.partition("/")[0] in ("", ".", "..")
        return not outside and len(path) < 4096 and "\0" not in path and self.tree.has(path)

    def _from(self, directory: str, relative: str) -> str | None:
        path = posixpath.normpath(directory + relative)
        if path.startswith("../"):  # it may come back in, by the name of a root
            inside = (self.below_root(root + path) for root in self._roots)
            return next((file for file in inside if file and self.has(file)), None)
        return path if self.has(path) else None

    def _find_relative(self, paths: set[str]) -> dict[str, str]:
        """Find paths from near the report, the command's directory, the root, or where it went."""
        found = {
            path: file
            for path in paths
            if (file := self._from(self.directory, path) or self._from("", path))
        }
        if len(found) == len(paths) and not self._location:
            return found
        endings = self.ending_with(paths)
        votes = Counter(file[: -len(path)] for path, files in endings.items() for file in files)
        fitting = [directory for directory, count in votes.items() if count == len(endings)]
        homes = self.near_report(fitting)
        if not homes and endings.keys() - found.keys():
            homes = [d for d in fitting if d.startswith(self.directory) and d != self.directory]
        if len(homes) == 1:
            return found | {path: file for path in paths if (file := self._from(homes[0], path))}
        ran_in_place = bool(found)
        for path in endings.keys() - found.keys():
            files = [file for file in endings[path] if file.startswith(self.directory)]
            files = self.near_report(endings[path]) or files or endings[path]
            if len(files) == 1 and ("/" in path or not ran_in_place):
                found[path] = files[0]
        return found

    def _find_foreign(self, paths: set[str], by_name_alone: bool) -> dict[str, str]:
        """Find absolute paths from another machine, by the checkout that explains the most."""
        bases = {"", self.directory, *(above for above, _ in _splits(self._location))}
        readings = {path: self._readings(path, bases) for path in paths}
        votes = Counter(mount for mounts in readings.values() for mount in mounts)
        most = max(votes.values(), default=0)
        found = {}
        for path, mounts in readings.items():
            # A path below the best checkout that is no file there is untracked, not another file.
            best = max(
                (votes[start, base] for start, _ in _splits(path) for base in bases),
                default=0,
            )
            files = {file for mount, file in mounts.items() if votes[mount] == best}
            files = set(self.near_report(files)) or files
            if len(files) == 1 and ("/" in min(files) or (by_name_alone and best == most)):
                found[path] = files.pop()
        return found

    def _readings(self, path: str, bases: set[str]) -> dict[tuple[str, str], str]:
        """Return the files that a path may mean, by its start and the directory that stands for."""
        checkout = re.match(_GITHUB_CHECKOUT, path)
        if checkout and self.has(rest := path[checkout.end() :]):
            return {(checkout[0], ""): rest}
        return {
            (start, base): base + rest
            for start, rest in _splits(path)
            for base in bases
            if self.has(base + rest) and not is_installed(start)
        }


def _by_name(tree: Tree) -> dict[str, list[str]]:
    files = defaultdict(list)
    for path in tree.paths():
        files[path.rpartition("/")[2]].append(path)
    return files


def _normalise(written: str) -> str:
    if written.startswith("file:"):
        from urllib.parse import unquote

        written = re.sub(r"^/(?=[A-Za-z]:)", "", unquote(re.sub("^file:(//[^/]*)?", "", written)))
    path = posixpath.normpath(written.replace("\\", "/"))
    return path[1:] if path.startswith("//") else path


def _splits(path: str) -> Iterator[tuple[str, str]]:
    """Yield a path cut in two after each slash. One too long to name a file yields nothing."""
    at = 0
    while len(path) < 4096 and (at := path.find("/", at) + 1):
        yield path[:at], path[at:]

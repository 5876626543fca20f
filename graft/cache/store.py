"""Read and write the cache directory of one project. Whether a result is valid is not decided here.

Besides results it holds hints: small JSON files about past runs. A lost hint costs at most a run.
"""

import contextlib
import os
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from graft.cache import keys
from graft.cache.entry import (
    FORMAT,
    IN_PLACE,
    MAX_OUTPUT,
    RECORDED,
    Metadata,
    Result,
    UnknownFormat,
    read_metadata,
)
from graft.errors import GraftError
from graft.fastpath import dependencies
from graft.system import files, jsonio
from graft.system.reporter import Reporter

INDEX = ".metadata.json"  # a hint: whose cache this is, and each query's last run
WRITTEN = "written"  # a query's hints about the files that its runs leave
DATABASE = "files-1.sqlite"  # a per-file query's values; the name has the format's version
_MAX_TREES = 32
_MAX_TREE_BYTES = 256 << 20


class Cache:
    """`owner` is a repository's git directory or, with `shared`, the origin of many clones."""

    def __init__(
        self,
        root: str,
        owner: str,
        prefix: str,
        name: str,
        reporter: Reporter,
        shared: bool = False,
    ) -> None:
        self.root, self.id = root, keys.digest(["origin", owner] if shared else owner, prefix)[:16]
        self.directory = f"{root}/{self.id}/{name}/state"
        self.written = self.write_failed = False
        # `prune` removes a cache whose repository is gone, so a shared one names none.
        self._owner = {"repository": None if shared else owner, "place": prefix}
        self._reporter, self._staging = reporter, files.staging_in(root)
        self._prepared = False
        self._last_recorded: dict[str, float] = {}

    def path(self, query: str, name: str) -> str:
        """Return the path of an entry. `name` is a `Key.name` or a `Key.content_name`."""
        return f"{self.directory}/{query}/{name}.json"

    def read(self, query: str, name: str) -> Result | None:
        path = self.path(query, name)
        try:
            return Result.from_entry(dependencies.read(path, 8 * MAX_OUTPUT))
        except (FileNotFoundError, NotADirectoryError):
            pass
        except (OSError, ValueError) as error:
            why = error.strerror if isinstance(error, OSError) else error
            kind = "the" if isinstance(error, UnknownFormat) else "the damaged"
            self._reporter.warn(f"passing over {kind} cache entry {path}: {why}")
            dependencies.mark_uncacheable()
        return None

    def write(self, query: str, name: str, result: Result) -> bool:
        """Store a result. If the cache cannot be written, warn and return False."""
        if (other := read_metadata(self.path(query, name))) and _both_serve(other, result.metadata):
            if other.ran != IN_PLACE:
                name = in_place_name(name)
            elif displaced := self.read(query, name):
                self.write(query, in_place_name(name), displaced)
        if not self._write(path := self.path(query, name), chain(result.envelope(), [b"\n"])):
            return False
        self.written = True
        if result.metadata.tree:
            with contextlib.suppress(OSError):
                files.delete_oldest(os.path.dirname(path), _MAX_TREES, _MAX_TREE_BYTES)
        return True

    def read_hint(self, name: str) -> dict[str, Any]:
        return read_hint(f"{self.directory}/{name}")

    def write_hint(self, name: str, hint: dict[str, Any]) -> None:
        self._write(f"{self.directory}/{name}", [jsonio.dumps({"format": FORMAT, **hint}), b"\n"])

    def last_runs(self) -> dict[str, Any]:
        runs = self.read_hint(INDEX).get("queries")
        return runs if isinstance(runs, dict) else {}

    def record_run(self, query: str, run: dict[str, Any]) -> None:
        """Note a query's last run, at most once a second so that sweeps stay quick."""
        if time.monotonic() - self._last_recorded.get(query, -1.0) >= 1:
            self._last_recorded[query] = time.monotonic()
            self.write_hint(INDEX, {**self._owner, "queries": {**self.last_runs(), query: run}})

    def claim(self) -> None:
        """Create the cache, with the hint from which `prune` learns whose it is. Raises OSError."""
        self.prepare()
        if not self.read_hint(INDEX):
            self.write_hint(INDEX, self._owner)

    @contextlib.contextmanager
    def locked(self, name: str, wait: Callable[[], None]) -> Iterator[None]:
        """Hold a named lock. A read-only cache has no result to wait for, and so takes none."""
        with contextlib.ExitStack() as stack:
            with contextlib.suppress(OSError):
                self.prepare()
                stack.enter_context(files.locked(f"{self._staging}/.graft-{name}.lock", wait))
            yield

    def queries(self) -> list[str]:
        """Return the queries that have results, whether or not graft.yaml still defines them."""
        return [name for name in files.names_in(self.directory) if name != INDEX]

    def entries(self, query: str) -> Iterator[tuple[str, Metadata | None]]:
        return entries_under(f"{self.directory}/{query}")

    def drop(self, path: str) -> None:
        try:
            remove(path)
        except OSError as error:
            raise GraftError(
                f"cannot remove {path} from the cache: {error.strerror}",
                "Make the cache writable, or name another with GRAFT_CACHE_DIR.",
            ) from None

    def _write(self, path: str, chunks: Iterable[bytes]) -> bool:
        try:
            self.prepare()
            if os.path.isdir(path):
                files.remove(path)
            with files.replacing(path, staging=self._staging) as file:
                file.writelines(chunks)
        except OSError as error:
            self._reporter.warn(f"cannot write to the cache at {self.root}: {error.strerror}")
            self.write_failed = True
            return False
        return True

    def prepare(self) -> None:
        """Create the cache's root if need be. Raises OSError."""
        if not self._prepared and files.names_in(self.root) in ([], ["tmp"]):
            files.make_private(self.root)
            # CI often puts the cache inside the checkout, where it must not count as a change.
            with files.replacing(f"{self.root}/.gitignore", staging=self._staging) as file:
                file.write(b"*\n")
        self._prepared = True


def in_place_name(name: str) -> str:
    """Return where the result of a run in place goes if one from a worktree has its own name."""
    return f"in-place/{name}"


def _both_serve(one: Metadata, other: Metadata) -> bool:
    """Return whether a history may need one result of a commit, and a plain query the other."""
    if one.definition != other.definition or (one.ran == IN_PLACE) == (other.ran == IN_PLACE):
        return False
    return RECORDED not in (one.ran, other.ran) and (
        one.outside != other.outside or not one.deterministic
    )


def remove(path: str) -> None:
    """Delete an entry, or a database with its journal."""
    files.remove(path)
    if path.endswith(f"/{DATABASE}"):
        files.remove(f"{path}-journal")


def result_id(path: str, metadata: Metadata | None) -> object:
    """Return a value that is equal for the two entries that may hold one result."""
    return (metadata.commit_hash, metadata.definition, metadata.tree) if metadata else path


def read_hint(path: str) -> dict[str, Any]:
    try:
        hint = jsonio.loads(dependencies.read(path, MAX_OUTPUT))
    except (OSError, ValueError):
        return {}
    return hint if isinstance(hint, dict) and hint.get("format") == FORMAT else {}


def entries_under(top: str) -> Iterator[tuple[str, Metadata | None]]:
    """Yield each entry's path and metadata. A damaged entry has no metadata."""
    for directory, _, names in os.walk(top):
        for path in (f"{directory}/{name}" for name in names if name.endswith(".json")):
            yield path, read_metadata(path)

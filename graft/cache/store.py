"""The cache of one graft.yaml in one repository. It stores and finds; it judges nothing."""

import contextlib
import os
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from graft import fastpath
from graft.cache import keys
from graft.cache.entry import FORMAT, MAX_OUTPUT, Result, UnknownFormat, metadata_in
from graft.errors import GraftError
from graft.fastpath.witness import Witness
from graft.system import files, jsonio
from graft.system.reporter import Listener

_MOST_TREES = 32
_MOST_TREE_BYTES = 256 << 20


class Cache:
    def __init__(
        self,
        common_dir: str,
        place: str,
        name: str,
        listener: Listener,
        witness: Witness,
        root: str | None = None,
    ) -> None:
        self.root = root or fastpath.cache_root()
        self.workspace = keys.digest(common_dir, place)[:16]
        self.directory = f"{self.root}/{self.workspace}/{name}/state"
        self._owner = {"repository": common_dir, "place": place}
        self._listener, self._witness = listener, witness
        self._staging = files.staging_in(self.root)
        self._prepared = self.written = self.refused = False
        self._recorded: dict[str, float] = {}

    def path(self, query: str, name: str) -> str:
        """`name` is a commit id, or FOLDER/DIGEST."""
        return f"{self.directory}/{query}/{name}.json"

    def read(self, path: str) -> Result | None:
        self._witness.file(path)
        try:
            return Result.read(files.read(path, 8 * MAX_OUTPUT))
        except (FileNotFoundError, NotADirectoryError):
            pass
        except (OSError, ValueError) as error:
            why = error.strerror if isinstance(error, OSError) else error
            kind = "the" if isinstance(error, UnknownFormat) else "the damaged"
            self._listener.warn(f"passing over {kind} cache entry {path}: {why}")
            self._witness.doubt()
        return None

    def write(self, path: str, result: Result) -> bool:
        if not self._write(path, chain(result.envelope(), [b"\n"])):
            return False
        self.written = True
        if "tree" in result.metadata:
            with contextlib.suppress(OSError):
                files.delete_oldest(os.path.dirname(path), _MOST_TREES, _MOST_TREE_BYTES)
        return True

    def write_note(self, path: str, note: dict[str, Any]) -> None:
        self._write(path, [jsonio.dumps({"format": FORMAT, **note}), b"\n"])

    def last_runs(self) -> dict[str, Any]:
        runs = read_note(f"{self.directory}/.metadata.json").get("queries")
        return runs if isinstance(runs, dict) else {}

    def record_run(self, query: str, run: dict[str, Any]) -> None:
        """Once a second is enough for a sweep."""
        if time.monotonic() - self._recorded.get(query, -1.0) < 1:
            return
        self._recorded[query] = time.monotonic()
        note = {**self._owner, "queries": {**self.last_runs(), query: run}}
        self.write_note(f"{self.directory}/.metadata.json", note)

    @contextlib.contextmanager
    def locked(self, name: str, wait: Callable[[], None]) -> Iterator[None]:
        """Where the cache cannot be written there is nothing to wait for, and so no lock."""
        with contextlib.ExitStack() as stack:
            with contextlib.suppress(OSError):
                self._prepare()
                stack.enter_context(files.locked(f"{self._staging}/.graft-{name}.lock", wait))
            yield

    def queries(self) -> list[str]:
        """All that have results, whether or not graft.yaml still defines them."""
        return [name for name in files.names_in(self.directory) if name != ".metadata.json"]

    def entries(self, query: str) -> Iterator[tuple[str, dict[str, Any]]]:
        return entries_under(f"{self.directory}/{query}")

    def drop(self, path: str) -> None:
        try:
            files.remove(path)
        except OSError as error:
            raise GraftError(
                f"cannot remove {path} from the cache: {error.strerror}",
                "Make the cache writable, or name another with GRAFT_CACHE_DIR.",
            ) from None

    def clear_abandoned(self) -> None:
        files.clear_abandoned(self._staging)

    def _write(self, path: str, chunks: Iterable[bytes]) -> bool:
        try:
            self._prepare()
            if os.path.isdir(path):
                files.remove(path)
            with files.replacing(path, staging=self._staging) as file:
                file.writelines(chunks)
        except OSError as error:
            self._listener.warn(f"cannot write to the cache at {self.root}: {error.strerror}")
            self.refused = True
            return False
        return True

    def _prepare(self) -> None:
        if not self._prepared and files.names_in(self.root) in ([], ["tmp"]):
            files.make_private(self.root)
            # CI often puts the cache inside the checkout, where it must not count as a change.
            with files.replacing(f"{self.root}/.gitignore", staging=self._staging) as file:
                file.write(b"*\n")
        self._prepared = True


def identity(path: str, metadata: dict[str, Any]) -> object:
    """Equal for the two names of one commit's result."""
    return tuple(map(metadata.get, ("commit_hash", "definition", "tree"))) if metadata else path


def read_note(path: str) -> dict[str, Any]:
    """Notes are hints about past runs; one that is lost costs at most a run."""
    try:
        note = jsonio.loads(files.read(path, MAX_OUTPUT))
    except (OSError, ValueError):
        return {}
    return note if isinstance(note, dict) and note.get("format") == FORMAT else {}


def entries_under(top: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each entry's path and metadata, which is empty if the entry is damaged."""
    for directory, _, names in os.walk(top):
        for path in (f"{directory}/{name}" for name in names if name.endswith(".json")):
            yield path, metadata_in(path)

"""Record what an answer rests on, and write it down as a receipt.

Tell the witness about a file before reading it: a change in between then voids the receipt.
"""

import contextlib
import marshal
import math
import os
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from graft import fastpath
from graft.fastpath import Group, Question, Signature
from graft.system import files

_SECOND = 1_000_000_000
_TICK = _SECOND // 50  # twice the slowest kernel clock
_GROUP = 200
_MOST_RECEIPTS = 500
_MOST_BYTES = 256 << 20


def settled(look: Callable[[str], os.stat_result], path: str) -> tuple[os.stat_result | None, bool]:
    """A file's status, and whether any later change is certain to alter it.

    A change within the clock tick of the last one may leave the same times, so wait that out.
    Where times are whole seconds the wait would be too long, and the status proves nothing.
    """
    for patient in (True, False):
        now = time.time_ns()
        try:
            status = look(path)
        except (FileNotFoundError, NotADirectoryError):
            return None, True
        changed = status.st_ctime_ns
        wait = changed + (_TICK if changed % _SECOND else 2 * _SECOND + _TICK) - now
        if wait <= 0 or wait > 2 * _TICK or not patient:
            break
        time.sleep(wait / _SECOND)
    return status, wait <= 0


class Witness:
    """Takes no notes: the witness of callers that leave no receipt."""

    def file(self, *paths: str) -> None:
        """The answer rests on these files, behind any links, or on their absence."""

    def tree(self, root: str, signatures: dict[str, Signature]) -> None:
        """The answer rests on these settled `lstat` signatures of paths under `root`."""

    def variable(self, name: str) -> str | None:
        return os.environ.get(name)

    def process(self, pid: int) -> None:
        """The answer may be repeated only while this process lives."""

    def until(self, moment: float) -> None:
        """The answer expires."""

    def doubt(self) -> None:
        """The answer rests on something that signatures cannot vouch for."""


NOBODY = Witness()


class Recorder(Witness):
    def __init__(self) -> None:
        self.sure = True
        self._files: dict[str, Signature | None] = {}
        self._trees: list[tuple[str, dict[str, Signature]]] = []
        self._variables: dict[str, bytes | None] = {}
        self._processes: list[int] = []
        self._since, self._until = time.time(), math.inf
        self.file(fastpath.__file__)  # reinstalling graft voids every receipt

    def file(self, *paths: str) -> None:
        for path in paths:
            if path in self._files:
                continue
            try:
                status, sure = settled(os.stat, path)
            except OSError:
                status, sure = None, True  # out of reach; the receipt notices when it no longer is
            self._files[path] = status and fastpath.signature(status)
            self.sure &= sure

    def tree(self, root: str, signatures: dict[str, Signature]) -> None:
        self._trees.append((root, signatures))

    def variable(self, name: str) -> str | None:
        self._variables[name] = fastpath.variable(name)
        return os.environ.get(name)

    def process(self, pid: int) -> None:
        self._processes.append(pid)

    def until(self, moment: float) -> None:
        self._until = min(self._until, moment)

    def doubt(self) -> None:
        self.sure = False

    def files_unchanged(self) -> bool:
        for path, known in self._files.items():
            if known is None:
                if os.access(path, os.F_OK):
                    return False
                continue
            try:
                if fastpath.signature(os.stat(path)) != known:
                    return False
            except OSError:
                return False
        return self.sure

    def conditions(self) -> tuple[Any, ...]:
        """In the order in which `graft.receipt` unpacks them."""
        present = {path: known for path, known in self._files.items() if known}
        absent = [path for path, known in self._files.items() if not known]
        groups = [
            *_groups(fastpath.ABSENT, "", absent, []),
            *_groups(fastpath.FOLLOWED, "", list(present), list(present.values())),
        ]
        for root, signatures in self._trees:
            groups += _groups(fastpath.TREE, root, list(signatures), list(signatures.values()))
        return (self._since, self._until), list(self._variables.items()), self._processes, groups


def _groups(kind: int, root: str, paths: list[str], known: list[Signature]) -> Iterator[Group]:
    for at in range(0, len(paths), _GROUP):
        names = os.fsencode("\0".join(paths[at : at + _GROUP]))
        yield kind, os.fsencode(root), names, fastpath.pack(known[at : at + _GROUP])


def with_receipt(
    output: Iterable[bytes],
    question: Question,
    recorder: Recorder,
    notes: bytes,
    status: int,
) -> Iterator[bytes]:
    """Pass the output through, and keep it in a receipt if the cache will take one."""
    chunks = iter(output)
    path = fastpath.location(question)
    with contextlib.suppress(OSError):
        with files.replacing(path, staging=files.staging_in(fastpath.cache_root())) as file:
            for chunk in chunks:
                yield chunk
                file.write(chunk)
            length = file.tell()
            file.write(marshal.dumps((question, *recorder.conditions(), notes, status)))
            file.write(length.to_bytes(8))
            file.flush()
            file.write(fastpath.checksum(file.fileno(), file.tell()))
        files.delete_oldest(os.path.dirname(path), _MOST_RECEIPTS, _MOST_BYTES)
    yield from chunks

"""Write receipts: a command's output or a costly value, with the dependencies that it rests on."""

import contextlib
import marshal
import os
import sys
from collections.abc import Iterable, Iterator
from io import BufferedRandom
from typing import Any

from graft import fastpath
from graft.fastpath import Group, Invocation, Signature
from graft.fastpath.dependencies import Dependencies
from graft.system import files

_GROUP_SIZE = 200
_MAX_RECEIPTS = 500
_MAX_BYTES = 256 << 20


def tee(
    output: Iterable[bytes], invocation: Invocation, needs: Dependencies, stderr: bytes, status: int
) -> Iterator[bytes]:
    """Yield the output and save it in a receipt. If that cannot be written, only yield it."""
    chunks = iter(output)
    with contextlib.suppress(OSError), _writing(fastpath.receipt_path(invocation)) as file:
        for chunk in chunks:
            yield chunk
            file.write(chunk)
        length = file.tell()
        period, variables = (needs.since, needs.until), list(needs.variables.items())
        conditions = period, variables, needs.processes, list(_file_groups(needs))
        file.write(marshal.dumps((invocation, *conditions, stderr, status)))
        file.write(length.to_bytes(8))
        file.flush()
        file.write(fastpath.checksum(file.fileno(), file.tell()))
    yield from chunks


def save_value(name: str, value: Any, needs: Dependencies) -> None:
    """Keep a value among the receipts, for as long as its files and variables stay the same."""
    if needs.cacheable and fastpath.enabled():
        content = marshal.dumps((name, needs.files, needs.variables, value))
        with contextlib.suppress(OSError), _writing(_value_path(name)) as file:
            file.writelines([fastpath.digest(content), content])


def load_value(name: str) -> Any:
    """Return what `save_value` kept, or None if that is absent, damaged or out of date."""
    with contextlib.suppress(OSError, ValueError):
        if fastpath.enabled() and os.stat(path := _value_path(name)).st_uid == os.geteuid():
            checksum, content = (whole := files.read(path, _MAX_BYTES))[:8], whole[8:]
            if checksum == fastpath.digest(content):
                needs = Dependencies()
                saved_name, needs.files, needs.variables, value = marshal.loads(content)
                return value if saved_name == name and needs.unchanged() else None
    return None


def _value_path(name: str) -> str:
    """Return a path that is private to this installation, as the value's form may change."""
    installed = fastpath.signature(os.stat(fastpath.__file__))
    return fastpath.receipt_path((name, sys.hexversion, *installed))


@contextlib.contextmanager
def _writing(path: str) -> Iterator[BufferedRandom]:
    with files.replacing(path, staging=files.staging_in(fastpath.cache_root())) as file:
        yield file
    files.delete_oldest(os.path.dirname(path), _MAX_RECEIPTS, _MAX_BYTES)


def _file_groups(needs: Dependencies) -> Iterator[Group]:
    present = {path: known for path, known in needs.files.items() if known}
    absent = [path for path, known in needs.files.items() if not known]
    yield from _groups(fastpath.ABSENT, "", absent, [])
    yield from _groups(fastpath.FOLLOWED, "", list(present), list(present.values()))
    for root, signatures in needs.trees:
        yield from _groups(fastpath.TREE, root, list(signatures), list(signatures.values()))


def _groups(kind: int, root: str, paths: list[str], known: list[Signature]) -> Iterator[Group]:
    for at in range(0, len(paths), _GROUP_SIZE):
        names = os.fsencode("\0".join(paths[at : at + _GROUP_SIZE]))
        yield kind, os.fsencode(root), names, fastpath.pack(known[at : at + _GROUP_SIZE])

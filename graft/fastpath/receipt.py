"""Write a receipt: a command's output, with the dependencies that must hold to print it again."""

import contextlib
import marshal
import os
from collections.abc import Iterable, Iterator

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
    path = fastpath.receipt_path(invocation)
    with contextlib.suppress(OSError):
        with files.replacing(path, staging=files.staging_in(fastpath.cache_root())) as file:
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
        files.delete_oldest(os.path.dirname(path), _MAX_RECEIPTS, _MAX_BYTES)
    yield from chunks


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

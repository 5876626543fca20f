"""Read many trees and blobs quickly, as raw bytes."""

from pygit2 import Oid

from graft.git.repository import Repository
from graft.git.workarounds import FAILURES, object_size


class Objects:
    """Reads objects by their 20-byte ids. Each thread needs its own."""

    def __init__(self, repository: Repository) -> None:
        self._repository, self._database = repository, repository.raw.odb
        # Asking a pack directly is up to three times quicker. Like git, it trusts zlib's checksum
        # instead of hashing each object again.
        self._backends = list(self._database.backends)

    def read(self, id: bytes) -> bytes:
        oid = Oid(raw=id)
        for backend in self._backends:
            try:
                return backend.read(oid)[1]
            except FAILURES:
                continue
        with self._repository.attempting(f"read the object {oid}"):
            return self._database.read(oid)[1]  # which looks for new packs too

    def size(self, id: bytes) -> int:
        oid = Oid(raw=id)
        with self._repository.attempting(f"read the object {oid}"):
            return object_size(self._repository.raw, oid)

    def tree_of(self, commit: str) -> bytes:
        return bytes.fromhex(self.read(bytes.fromhex(commit))[5:45].decode())

"""Read the pointers of Git LFS, and find their objects in the local store."""

import os
import re
from typing import NamedTuple

from graft.git.repository import Repository
from graft.system import files

_MAX_POINTER = 1024
_POINTER = re.compile(rb"version https://\S+\n(?:.*\n)*?oid sha256:([0-9a-f]{64})\nsize (\d+)\n")


class Pointer(NamedTuple):
    """The LFS object that a pointer file stands for."""

    sha256: str
    size: int

    def encode(self) -> bytes:
        lines = "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize {}\n"
        return lines.format(*self).encode()

    def stands_for(self, path: str) -> bool:
        return os.path.getsize(path) == self.size and files.sha256_of(path) == self.sha256


def parse_pointer(content: bytes) -> Pointer | None:
    if len(content) > _MAX_POINTER:
        return None
    match = _POINTER.match(content.replace(b"\r\n", b"\n"))
    return Pointer(match[1].decode(), int(match[2])) if match else None


def read_pointer(path: str) -> Pointer | None:
    try:
        return None if os.path.islink(path) else parse_pointer(files.read(path, _MAX_POINTER))
    except OSError:
        return None


def storage(repository: Repository) -> str:
    owner = repository.owner()
    return os.path.join(owner.common_dir, owner.setting("lfs.storage") or "lfs")


def find_object(repository: Repository, pointer: Pointer) -> str | None:
    """Return the file that a pointer stands for, if the local store has it whole."""
    name = pointer.sha256
    path = f"{storage(repository)}/objects/{name[:2]}/{name[2:4]}/{name}"
    return path if os.path.isfile(path) and pointer.stands_for(path) else None

"""Digest files by their content. A large one is read once for each of its versions."""

import contextlib
import fnmatch
import hashlib
import os
import re
import stat
from collections.abc import Iterator

from graft import fastpath
from graft.cache import keys
from graft.fastpath import dependencies
from graft.system import files

SMALL = 64 << 10  # bytes that are as quickly hashed as looked up
_LARGEST = 1 << 30  # beyond this, any write counts as a change
_MOST_REMEMBERED = 1000
_MOST_FILES = 2000  # of one directory
_NO_CONTENT = ("/dev/", "/proc/", "/sys/")
_BY_PRODUCTS = (".git", "__pycache__")


def status_of(path: str) -> os.stat_result | None:
    """Return the status of a regular file or a directory, and depend on it."""
    if f"{path}/".startswith(_NO_CONTENT):
        return None
    with contextlib.suppress(OSError, ValueError):
        # A word may be a secret from a variable, so a receipt gets only names that are on the disk.
        nearest = next(filter(os.path.lexists, files.upwards(path)), "/")
        found = dependencies.stat(nearest)
        if not os.path.lexists(path):
            return None
        found = found if nearest == path else dependencies.stat(path)  # it has just appeared
        if found and (stat.S_ISREG(found.st_mode) or stat.S_ISDIR(found.st_mode)):
            return found
    return None


def of_file(path: str, status: os.stat_result) -> str:
    version = repr(fastpath.signature(status)).encode()
    if status.st_size > _LARGEST:
        return keys.digest_bytes(version)
    root = fastpath.cache_root()
    note = f"{root}/digests/{hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()[:32]}"
    if status.st_size > SMALL:
        with contextlib.suppress(OSError):
            known, _, digest = files.read(note, 1000).partition(b"\n")
            if known == version and re.fullmatch(b"[0-9a-f]{32}", digest):
                return digest.decode()
    try:
        found = files.sha256_of(path)[:32]
    except OSError:  # a program need not be readable
        return keys.digest_bytes(version)
    if status.st_size > SMALL:
        with contextlib.suppress(OSError):
            with files.replacing(note, staging=files.staging_in(root)) as file:
                file.write(version + b"\n" + found.encode())
            files.delete_oldest(os.path.dirname(note), _MOST_REMEMBERED, 1 << 30)
    return found


def files_below(path: str) -> dict[str, os.stat_result]:
    """Return the file at a path, or those in the directory there. Of very many, only the first."""
    found, pending, seen = {}, [path], set()
    for each in pending:
        if (status := status_of(each)) and stat.S_ISREG(status.st_mode):
            found[each] = status
        elif status and status.st_ino not in seen and len(pending) < _MOST_FILES:
            seen.add(status.st_ino)  # links may form a loop
            names = (name for name in files.names_in(each) if name not in _BY_PRODUCTS)
            pending += [f"{each}/{name}" for name in sorted(names)]
    return found


def expand(directory: str, pattern: str) -> list[str]:
    """Return what exists of a glob below a directory, and depend on the directories it lists."""
    paths = [directory.rstrip("/")]
    for part in filter(None, pattern.split("/")):
        if re.search(r"[*?\[]", part):
            paths = [f"{path}/{name}" for path in paths for name in _matching(f"{path}/", part)]
        else:
            paths = [f"{path}/{part}" for path in paths]
    return list(filter(status_of, paths))


def _matching(directory: str, pattern: str) -> Iterator[str]:
    names = files.names_in(directory) if status_of(directory) else []
    for name in sorted(fnmatch.filter(names, pattern)):
        if pattern.startswith(".") or not name.startswith("."):
            yield name

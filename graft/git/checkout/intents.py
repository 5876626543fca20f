"""Intent files. Each names a temporary directory and its process, which keeps the file locked."""

import contextlib
import os
import re
from collections.abc import Iterator

from graft.fastpath import dependencies
from graft.system import files

PREFIX = "graft-tmp"
NAME = re.compile(PREFIX + "-[0-9a-f]{16}")  # of a directory, and of its intent file


def new_name() -> str:
    return f"{PREFIX}-{os.urandom(8).hex()}"


@contextlib.contextmanager
def recorded(folder: str, directory: str) -> Iterator[None]:
    """Name a directory in `folder`, if that is writable, and remove both after the block."""
    intent = f"{folder}/{os.path.basename(directory)}"
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            stack.callback(os.close, file := _create(intent))
            os.write(file, b"%d %s" % (os.getpid(), os.fsencode(directory)))
        try:
            yield
        finally:
            with contextlib.suppress(OSError):  # what cannot be removed is left for the next run
                files.remove(directory)
                files.remove(intent)


def _create(intent: str) -> int:
    for _ in range(10):
        with contextlib.suppress(FileNotFoundError):  # another run removed the empty folder
            return files.open_locked(intent)
    return files.open_locked(intent)


def remove_abandoned(folder: str) -> None:
    """Remove each intent file that is not locked, and the directory that it names."""
    for name in filter(NAME.fullmatch, files.names_in(folder)):
        with contextlib.suppress(OSError), open(intent := f"{folder}/{name}", "rb+") as file:
            if files.try_lock(file.fileno()):
                if os.path.basename(directory := _read(intent)[1]) == name:
                    files.remove(directory)
                os.unlink(intent)


def track_owners(folder: str) -> None:
    """Depend on the folder's intent files, and on their processes being alive."""
    with contextlib.suppress(PermissionError):
        for name in dependencies.names_in(folder):
            if (owner := _read(f"{folder}/{name}")[0]).isdigit():
                dependencies.track_process(int(owner))
            else:
                dependencies.mark_uncacheable()


def _read(intent: str) -> tuple[str, str]:
    """Return the process id and the directory that an intent file names."""
    try:
        text = os.fsdecode(files.read(intent, 1 << 20))
    except OSError:
        text = ""
    owner, _, directory = text.partition(" ")
    return owner, directory

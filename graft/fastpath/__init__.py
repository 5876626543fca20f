"""The fast path: print a remembered output again if nothing that it depends on has changed.

A receipt holds the output of an earlier cache hit, with the file signatures and variables that
`dependencies` recorded. It decides nothing: it repeats that hit for as long as they are the same.
Its bytes are the output, the marshalled conditions, the output's length and a checksum.

Every call of graft runs this code first, so it may import only built-in modules. It is the
package's `__init__` because a module of its own would be one more import.
"""

import _imp
import marshal
import os
import sys
import time
from _operator import attrgetter

from graft import __version__

Signature = tuple[int, int, int, int]
Invocation = tuple[str | int, ...]

# Paths that are checked together: their kind, the root of a TREE group, the paths joined by
# NUL, and their packed signatures.
Group = tuple[int, bytes, bytes, bytes]
ABSENT, FOLLOWED, TREE = range(3)

BLOCK = 1 << 20
signature = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size", "st_ino")

# The signatures of some 1,000 files, which take longer to check than a process takes to start.
_WORTH_A_PROCESS = 45_000


def enabled() -> bool:
    return os.environ.get("GRAFT_NO_RECEIPT", "0") in ("", "0")


def cache_root() -> str:
    if explicit := os.environ.get("GRAFT_CACHE_DIR"):
        return os.path.abspath(os.path.expanduser(explicit))
    base = os.environ.get("XDG_CACHE_HOME", "")
    return (base if base.startswith("/") else os.path.expanduser("~/.cache")) + "/graft"


def invocation_of(argv: list[str]) -> Invocation:
    """Return what two calls must have in common to share a receipt."""
    screen = os.get_terminal_size(1).columns if os.isatty(1) else -1
    caller = (os.getcwd(), os.geteuid(), screen, os.isatty(2))
    return (__version__, __file__, sys.hexversion, *caller, *argv)


def receipt_path(invocation: Invocation) -> str:
    return f"{cache_root()}/receipts/{digest(ascii(invocation).encode()).hex()}"


def digest(data: bytes) -> bytes:
    """Return the SipHash of `data`. It is the only hash that needs no import."""
    return _imp.source_hash(0, data)


def variable(name: str) -> bytes | None:
    value = os.environ.get(name)
    return None if value is None else digest(os.fsencode(value))


def pack(signatures: list[Signature]) -> bytes:
    return marshal.dumps(signatures, 2)  # later versions depend on reference counts


def checksum(file: int, size: int) -> bytes:
    blocks = (os.pread(file, min(BLOCK, size - at), at) for at in range(0, size, BLOCK))
    return digest(b"".join(map(digest, blocks)))


def replay(argv: list[str]) -> None:
    """Print the output and end the process if a valid receipt exists; otherwise just return."""
    if not enabled():
        return
    try:
        invocation = invocation_of(argv)
        file = os.open(receipt_path(invocation), os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return
    try:
        valid = _check(file, invocation)
    except (OSError, ValueError, EOFError, TypeError):
        valid = None
    if valid is None:
        os.close(file)
        return
    length, stderr, status = valid
    try:
        write(2, stderr)
        for at in range(0, length, BLOCK):
            write(1, os.pread(file, min(BLOCK, length - at), at))
    except BrokenPipeError:
        status = 141
    except OSError as error:
        os.write(2, f"graft: error: cannot write the output: {error.strerror}\n".encode())
        status = 1
    os._exit(status)  # the interpreter's shutdown takes longer than all of the above


def write(stream: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(stream, rest) :]
        except BlockingIOError:  # the caller's pipe does not block, and is full
            time.sleep(0.001)


def _check(file: int, invocation: Invocation) -> tuple[int, bytes, int] | None:
    """Return the output's length, the stderr and the exit status, if the receipt is valid."""
    about = os.fstat(file)
    end = about.st_size - 16
    trailer = os.pread(file, 16, end)
    if about.st_uid != os.geteuid() or checksum(file, end + 8) != trailer[8:]:
        return None
    length = int.from_bytes(trailer[:8])
    recorded, period, variables, alive, groups, stderr, status = marshal.loads(
        os.pread(file, end - length, length)
    )
    if recorded != invocation or not period[0] <= time.time() < period[1]:
        return None
    if any(variable(name) != value for name, value in variables):
        return None
    for process in alive:
        os.kill(process, 0)
    return (length, stderr, status) if _unchanged_in_parallel(groups) else None


def _unchanged(groups: list[Group]) -> bool:
    try:
        for kind, directory, joined, expected in groups:
            paths = joined.split(b"\0")
            if kind == ABSENT:
                if any(os.access(path, os.F_OK) for path in paths):
                    return False
                continue
            if kind == FOLLOWED:
                found = list(map(os.stat, paths))
            else:
                base = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
                try:
                    found = [os.lstat(path, dir_fd=base) for path in paths]
                finally:
                    os.close(base)
            if pack(list(map(signature, found))) != expected:
                return False
    except OSError:
        return False
    return True


def _unchanged_in_parallel(groups: list[Group]) -> bool:
    """Share the work between processes, as `git status` does between threads."""
    workers = sum(len(group[3]) for group in groups) // _WORTH_A_PROCESS
    if workers < 2:
        return _unchanged(groups)
    workers = min(workers, os.cpu_count() or 1, 8)
    reader, writer = os.pipe()  # quicker than waiting for a whole process to end
    try:
        for worker in range(1, workers):
            if not os.fork():
                try:
                    os.closerange(0, 3)  # or the caller would wait for this process too
                    os.write(writer, b"+" if _unchanged(groups[worker::workers]) else b"-")
                finally:
                    os._exit(0)
    finally:
        os.close(writer)
    try:
        return _unchanged(groups[::workers]) and all(
            os.read(reader, 1) == b"+" for _ in range(1, workers)
        )
    finally:
        os.close(reader)

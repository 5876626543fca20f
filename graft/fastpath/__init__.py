"""The fast hit: print a remembered answer if nothing that it rested on has changed.

A receipt decides nothing. It repeats the full path's verdict while every file signature and
variable that `graft.witness` recorded is the same. Only built-in modules may be imported here.

A receipt's bytes are: the output, the marshalled conditions, the output's length, a checksum.
"""

import _imp
import marshal
import os
import sys
import time
from _operator import attrgetter

from graft import __version__

Signature = tuple[int, int, int, int]
Question = tuple[str | int, ...]

# How to look, the directory of a TREE group, paths joined by NUL, and their packed signatures.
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


def identity(argv: list[str]) -> Question:
    """What makes two calls the same question."""
    screen = os.get_terminal_size(1).columns if os.isatty(1) else -1
    caller = (os.getcwd(), os.geteuid(), screen, os.isatty(2))
    return (__version__, __file__, sys.hexversion, *caller, *argv)


def location(question: Question) -> str:
    return f"{cache_root()}/receipts/{digest(ascii(question).encode()).hex()}"


def digest(data: bytes) -> bytes:
    """SipHash, the one hash that is loaded before any import."""
    return _imp.source_hash(0, data)


def variable(name: str) -> bytes | None:
    value = os.environ.get(name)
    return None if value is None else digest(os.fsencode(value))


def pack(signatures: list[Signature]) -> bytes:
    return marshal.dumps(signatures, 2)  # later versions depend on reference counts


def checksum(file: int, size: int) -> bytes:
    blocks = (os.pread(file, min(BLOCK, size - at), at) for at in range(0, size, BLOCK))
    return digest(b"".join(map(digest, blocks)))


def serve(argv: list[str]) -> None:
    """Print the answer and end the process if a receipt holds; otherwise just return."""
    if not enabled():
        return
    try:
        question = identity(argv)
        file = os.open(location(question), os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return
    try:
        verdict = _verdict(file, question)
    except (OSError, ValueError, EOFError, TypeError):
        verdict = None
    if verdict is None:
        os.close(file)
        return
    length, notes, status = verdict
    try:
        write(2, notes)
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


def _verdict(file: int, question: Question) -> tuple[int, bytes, int] | None:
    about = os.fstat(file)
    end = about.st_size - 16
    trailer = os.pread(file, 16, end)
    if about.st_uid != os.geteuid() or checksum(file, end + 8) != trailer[8:]:
        return None
    length = int.from_bytes(trailer[:8])
    asked, period, variables, alive, groups, notes, status = marshal.loads(
        os.pread(file, end - length, length)
    )
    if asked != question or not period[0] <= time.time() < period[1]:
        return None
    if any(variable(name) != value for name, value in variables):
        return None
    for process in alive:
        os.kill(process, 0)
    return (length, notes, status) if _same_in_parallel(groups) else None


def _same(groups: list[Group]) -> bool:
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


def _same_in_parallel(groups: list[Group]) -> bool:
    """Share the work between processes, as `git status` does between threads."""
    ways = sum(len(group[3]) for group in groups) // _WORTH_A_PROCESS
    if ways < 2:
        return _same(groups)
    ways = min(ways, os.cpu_count() or 1, 8)
    verdicts, report = os.pipe()  # quicker than waiting for a whole process to end
    try:
        for way in range(1, ways):
            if not os.fork():
                try:
                    os.closerange(0, 3)  # or the caller would wait for this process too
                    os.write(report, b"+" if _same(groups[way::ways]) else b"-")
                finally:
                    os._exit(0)
    finally:
        os.close(report)
    try:
        return _same(groups[::ways]) and all(os.read(verdicts, 1) == b"+" for _ in range(1, ways))
    finally:
        os.close(verdicts)

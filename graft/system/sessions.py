"""Find and signal the process groups of a session.

The watchdog runs this file as a script, to kill the sessions in its arguments. So it imports only
the standard library.
"""

import os
import signal
import sys
from itertools import chain

_MAX_PID = 100_000  # where macOS and the BSDs start again from the lowest id


def signal_group(group: int, number: int) -> bool:
    """Send a signal to a process group, and return whether there was one to take it."""
    try:
        os.killpg(group, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def groups_of(session: int) -> set[int]:
    """Return the process groups of a session that have a living member."""
    if has_proc := os.path.exists("/proc/self/stat"):
        ids = chain(map(int, filter(str.isdigit, os.listdir("/proc"))))
    else:  # Ask about every id. macOS's `ps` shows no sessions, and sandboxes forbid it.
        ids = chain(range(1, min(session, _MAX_PID)), range(session, session + _MAX_PID))
    groups = set()
    for pid in ids:
        try:
            if os.getsid(pid) == session and not (has_proc and _is_zombie(pid)):
                groups.add(os.getpgid(pid))
        except OSError:
            continue
    return groups


def _is_zombie(pid: int) -> bool:
    with open(f"/proc/{pid}/stat", "rb") as file:
        return file.read().rpartition(b")")[2].split()[:1] == [b"Z"]


if __name__ == "__main__":
    for leader in filter(str.isdigit, sys.argv[1:]):
        for each in groups_of(int(leader)):
            signal_group(each, signal.SIGKILL)

"""Kill the running commands if graft itself is killed, even by SIGKILL.

A helper shell waits for its stdin to close, then kills the commands on the last line it read. A
command is listed by its session or, until it has one, by its value of VARIABLE. The shell kills
each session's first process group at once, and only then starts Python to find the others.
"""

import atexit
import contextlib
import functools
import subprocess
import sys
import threading

from graft.system import sessions

VARIABLE = "GRAFT_RUN_ID"

_SCRIPT = """
while read -r line; do all=$line; done
for each in $all; do
  case $each in
    *=*) for file in $(grep -lsF "$each" /proc/[0-9]*/environ); do
           pid=${file#/proc/}; kill -KILL "-${pid%/*}" "${pid%/*}"
         done ;;
    *) kill -KILL "-$each" ;;
  esac
done
[ -z "$all" ] || exec "$0" -I -S "$1" $all
"""

_lock = threading.Lock()
_watched: dict[str, str] = {}


def watch(run_id: str, group: int | None = None) -> None:
    with _lock:
        _watched[run_id] = str(group or f"{VARIABLE}={run_id}")
        _send_list()


def forget(run_id: str) -> None:
    with _lock:
        _watched.pop(run_id, None)
        _send_list()


def _send_list() -> None:
    with contextlib.suppress(BrokenPipeError):
        if pipe := _shell().stdin:
            pipe.write(" ".join(_watched.values()).encode() + b"\n")


@functools.cache
def _shell() -> subprocess.Popen[bytes]:
    shell = subprocess.Popen(
        ["/bin/sh", "-c", _SCRIPT, sys.executable, sessions.__file__],
        cwd="/",
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    atexit.register(_stop_shell, shell)
    return shell


def _stop_shell(shell: subprocess.Popen[bytes]) -> None:
    with shell:
        if not _watched:
            shell.kill()

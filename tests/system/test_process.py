"""A command's whole session ends, and time in which graft does not run is not held against it."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from graft.errors import Interrupted
from graft.system import process
from tests.query.helpers import PAUSE, is_running, release, start_with, wait_for_pause
from tests.support import wait_until

# Job control gives the `sleep` a process group of its own, as `timeout` and many runners do.
SPLIT = ["bash", "-c", "set -m; sleep 100 & echo $! > pid.new; mv pid.new pid; echo up >&2; wait"]


def assert_it_ends():
    wait_until(lambda: not is_running(Path("pid").read_text().strip()), seconds=10)


@pytest.fixture(params=["with /proc", "without /proc"])
def system(request, monkeypatch):
    if request.param == "without /proc":
        exists = os.path.exists
        monkeypatch.setattr(os.path, "exists", lambda at: "/proc/" not in str(at) and exists(at))


def test_a_timeout_reaches_every_group_of_the_session(system):
    assert process.run(SPLIT, cwd=".", env=os.environ, timeout=0.5, limit=9).cut_short == "time"
    assert_it_ends()


def test_an_interrupt_reaches_every_group_of_the_session(system):
    stop = threading.Event()
    options = {"timeout": 60, "limit": 9, "on_stderr": lambda _: stop.set(), "stop": stop}
    with pytest.raises(Interrupted):
        process.run(SPLIT, cwd=".", env=os.environ, **options)
    assert_it_ends()


def test_grafts_death_reaches_every_group_of_the_session():
    program = f"""
import os
from graft.system import process
die = lambda _: os.kill(os.getpid(), 9)
process.run({SPLIT}, cwd=".", env=os.environ, timeout=60, limit=9, on_stderr=die)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == -signal.SIGKILL
    assert_it_ends()


def test_a_suspended_graft_gets_the_whole_answer(repo):
    scripts = {
        "ended": f"{PAUSE}echo 1",
        "blocked": f"{PAUSE}printf '\"%0300000d\"' 1",
        "in-the-background": f"printf 1; {{ {PAUSE}printf 2; }} &",
    }
    start_with(repo, **{name: {"run": run, "timeout": 2} for name, run in scripts.items()})
    running = []
    try:
        for name in scripts:
            running.append(repo.start("state", "query", name, "--raw"))
            wait_for_pause()
            running[-1].send_signal(signal.SIGSTOP)
            (Path.home() / "paused").unlink()
        release()
        time.sleep(2.1)
    finally:
        for each in running:
            each.send_signal(signal.SIGCONT)
    answers = [each.communicate(timeout=60)[0].strip() for each in running]
    assert answers == ["1", f'"{1:0300000d}"', "12"]

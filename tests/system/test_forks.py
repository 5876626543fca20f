"""Work that is shared among forked processes."""

import concurrent.futures
import os
import signal
import subprocess
import sys

import psutil
import pytest

from graft.errors import GraftError
from graft.system import forks
from tests.support import wait_until

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded")  # pytest-xdist has a thread


def outcomes(work, tasks, jobs):
    with forks.mapping(work, tasks, jobs) as found:
        return list(found)


def test_other_processes_do_the_work_and_the_order_stays():
    found = outcomes(lambda task: (task * 2, os.getpid()), range(20), 3)
    assert [value for value, _ in found] == list(range(0, 40, 2))
    assert os.getpid() not in {pid for _, pid in found}


@pytest.mark.parametrize(("tasks", "jobs"), [(5, 1), (1, 5)])
def test_one_job_or_one_task_needs_no_process(tasks, jobs):
    assert set(outcomes(lambda _: os.getpid(), range(tasks), jobs)) == {os.getpid()}


def test_the_work_is_done_although_processes_die():
    parent = os.getpid()

    def work(task):
        if task == 3 and os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        return task

    assert outcomes(work, range(50), 2) == list(range(50))


def test_the_work_is_done_where_no_pool_can_be_made(monkeypatch):
    def refuse(*_):
        raise OSError("no semaphores")

    monkeypatch.setattr(concurrent.futures, "ProcessPoolExecutor", refuse)
    assert outcomes(str, range(3), 2) == ["0", "1", "2"]


def test_an_error_reaches_the_caller():
    def work(task):
        raise GraftError(f"task {task}")

    with pytest.raises(GraftError, match="task 0"):
        outcomes(work, range(4), 2)


def test_no_process_outlives_a_killed_parent():
    script = (
        "import time; from graft.system import forks\n"
        "with forks.mapping(time.sleep, [60] * 3, 3) as found: print(flush=True); list(found)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        children = psutil.Process(parent.pid).children()
        parent.kill()

    def is_alive(child):
        try:
            return child.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    assert len(children) == 3
    wait_until(lambda: not any(map(is_alive, children)))

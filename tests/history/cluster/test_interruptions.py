"""A worker, the caller or the scheduler goes away in mid-sweep."""

import contextlib
import json
import shutil
import signal

import psutil
import pytest

from tests.history.cluster.processes import Cluster
from tests.history.cluster.sweeps import data, numbered, rows, start
from tests.support import ROOT, unnamed, wait_until


@contextlib.contextmanager
def held_sweep(repo, cluster, workers=("one", "two")):
    """graft, its commands and the file that holds them, once two of six commits are done."""
    hold = repo.path.parent / "hold"
    hold.touch()
    wait = f"echo $$ > {hold}-$WORKER; while [ -e {unnamed(hold)} ]; do sleep 0.05; done"
    # Quicker commits would be sent, and come back, several at a time.
    numbered(repo, 6, run=f"if [ $(cat n) -ge 2 ]; then {wait}; else sleep 0.5; fi; cat n")
    marks = [hold.with_name(f"hold-{name}") for name in workers]
    with start(repo, cluster) as graft:
        try:
            wait_until(lambda: all(mark.exists() and mark.read_text() for mark in marks))
            wait_until(lambda: len(repo.entries()) == 2)
            assert cluster.leftovers()
            yield graft, [psutil.Process(int(mark.read_text())) for mark in marks], hold
        finally:
            graft.kill()
            hold.unlink(missing_ok=True)


def ended(commands):
    with contextlib.suppress(psutil.NoSuchProcess):
        return all(not each.is_running() or each.status() == "zombie" for each in commands)


def test_a_killed_worker_loses_no_row(repo, cluster):
    with held_sweep(repo, cluster) as (graft, _, hold):
        cluster.kill("two")
        cluster.start_workers("two", FLAVOUR="worker's", UNSET="worker's")
        hold.unlink()
        out, said = graft.communicate(timeout=60)
    assert (graft.returncode, said) == (0, "")
    assert data(json.loads(out)) == data(rows(repo, "--cached")) == list(range(6))
    assert cluster.leftovers() == []


def test_a_worker_that_joins_late_with_another_version(repo, cluster, tmp_path):
    shutil.copytree(ROOT / "graft", tmp_path / "old/graft")
    with open(tmp_path / "old/graft/__init__.py", "a") as file:
        file.write('__version__ = "0.0.1"\n')
    with held_sweep(repo, cluster) as (graft, _, _):
        try:
            cluster.start_workers("late", PYTHONPATH=str(tmp_path / "old"))
            assert "has graft version 0.0.1" in graft.communicate(timeout=60)[1]
            assert graft.returncode == 1
        finally:
            cluster.kill("late")


def test_ctrl_c_cancels_and_keeps_what_was_done(repo, cluster):
    with held_sweep(repo, cluster) as (graft, commands, _):
        graft.send_signal(signal.SIGINT)
        assert "Traceback" not in graft.communicate(timeout=60)[1]
        assert graft.returncode == 130
        assert ended(commands)
        assert cluster.leftovers() == []
    assert data(rows(repo, "--cached")) == [0, 1, None, None, None, None]


def test_workers_clean_up_after_a_killed_caller(repo, cluster):
    with held_sweep(repo, cluster) as (graft, commands, _):
        graft.kill()
        wait_until(lambda: ended(commands) and not cluster.leftovers())


@pytest.fixture
def doomed(tmp_path):
    with Cluster(tmp_path / "cluster") as cluster:
        cluster.start_scheduler()
        cluster.start_workers("one", nanny=True)
        yield cluster


def test_the_scheduler_dies(repo, doomed):
    with held_sweep(repo, doomed, ["one"]) as (graft, commands, _):
        doomed.kill("scheduler")
        said = graft.communicate(timeout=60)[1]
        assert graft.returncode == 1
        assert "lost the scheduler" in said and "Traceback" not in said, said
        wait_until(lambda: ended(commands) and not doomed.leftovers())
    assert data(rows(repo, "--cached")) == [0, 1, None, None, None, None]

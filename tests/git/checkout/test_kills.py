"""After a SIGKILL at any point, the next run removes what was left."""

import contextlib
import itertools
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.git.probes import contents, linked_worktree, two_commits
from tests.support import wait_until

# While ~/hang exists, starts processes that ignore SIGTERM and writes their ids there.
HANGING = """\
if [ -e "$HOME/hang" ]; then
  trap '' TERM
  for part in 1 2; do sleep 120 & echo $! >> "$HOME/hang"; done
  echo $$ >> "$HOME/hang"
  wait
fi
cat value
"""


def alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return state.strip()[:1] not in (b"", b"Z")


@pytest.fixture
def kill_mid_run(repo):
    """Kills graft while its command runs, and returns the command's processes."""
    hang, pids = Path.home() / "hang", []

    def kill(*options):
        hang.touch()
        victim = repo.start("state", "query", "hanging", *options, stdout=None, stderr=None)
        try:
            wait_until(lambda: len(hang.read_text().split()) == 3)
        finally:
            victim.kill()
            victim.wait()
        pids.extend(map(int, hang.read_text().split()))
        hang.unlink()
        return pids

    yield kill
    for pid in filter(alive, pids):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def test_a_kill_after_each_change_to_the_disk_is_undone_by_a_hit(repo):
    old = two_commits(repo)
    before = repo.snapshot()
    watched = [str(Path.home() / ".cache/graft/tmp/intents"), os.environ["TMPDIR"]]
    miss = ("state", "query", "tree", "--commit", old, "--refresh")
    repo.query("value")
    leftovers, git_files = set(), contents(repo.path / ".git")

    for point in itertools.count(1):
        env = {
            "PYTHONPATH": str(Path(__file__).parent / "tripwire"),
            "TRIPWIRE": json.dumps([point, watched]),
        }
        status = repo.graft(*miss, env=env, status=None).returncode
        if status == 0:
            break
        assert status == -signal.SIGKILL
        leftovers |= {part for part, left in repo.snapshot().items() if left != before[part]}
        assert contents(repo.path / ".git") == git_files, f"killed at change {point}"
        assert repo.data("value") == 2
        assert repo.snapshot() == before, f"killed at change {point}"

    assert leftovers == {"temporary files"}
    assert not os.path.exists(watched[0])
    assert repo.runs("value") == 1


@pytest.mark.parametrize("options", [(), ("--commit", "HEAD~1")], ids=["in-place", "worktree"])
def test_no_process_outlives_the_next_hit(repo, kill_mid_run, options):
    two_commits(repo, hanging=HANGING)
    before = repo.snapshot()
    repo.query("value", "--commit", "HEAD")

    pids = kill_mid_run(*options)

    assert repo.data("value", "--commit", "HEAD") == 2
    assert repo.runs("value") == 1
    wait_until(lambda: not any(map(alive, pids)), seconds=10)
    assert repo.snapshot() == before


@pytest.mark.skipif(sys.platform != "linux", reason="it is found through /proc")
def test_a_command_dies_even_if_graft_never_learnt_its_id(tmp_path):
    program = """
import os, subprocess
from graft.system import process
class Fatal(subprocess.Popen):
    def __init__(self, argv, **options):
        super().__init__(argv, **options)
        if argv[0] == "sleep":
            print(self.pid, flush=True)
            os.kill(os.getpid(), 9)
subprocess.Popen = Fatal
process.run(["sleep", "40"], cwd=".", env=os.environ, timeout=40, limit=None)
"""
    pid = int(subprocess.run([sys.executable, "-c", program], capture_output=True).stdout)
    wait_until(lambda: not alive(pid), seconds=10)


def test_any_command_cleans_up_from_any_worktree_and_temporary_directory(
    repo, kill_mid_run, tmp_path
):
    old = two_commits(repo, hanging=HANGING)
    linked = linked_worktree(repo, tmp_path / "linked")
    before = repo.snapshot()
    kill_mid_run("--commit", old)
    assert repo.snapshot() != before

    linked.graft("state", "list", env={"TMPDIR": str(tmp_path)})

    assert repo.snapshot() == before

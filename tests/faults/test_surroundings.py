"""Full disks, missing permissions and odd paths."""

import json
import os
import random
import subprocess
from pathlib import Path

import pytest

from tests.faults.world import ANSWERS, SEEDS, World
from tests.support import Repo, require, sealed_environment

# Runs a command with $1 on a disk that has $2 pages free, and keeps what it leaves there.
CRAMPED = """
place=$1 pages=$2; shift 2
cp -a "$place" "$HOME/saved" && mount -t tmpfs -o size=1m cramped "$place" || exit 99
cp -a "$HOME/saved/." "$place" && rm -r "$HOME/saved" || exit 99
cat /dev/zero > "$place/filler" 2> /dev/null
truncate -s "-$((pages * 4096))" "$place/filler"
"$@"; status=$?
rm "$place/filler" && cp -a "$place" "$HOME/saved" && umount "$place" || exit 99
rm -r "$place" && mv "$HOME/saved" "$place" || exit 99
exit $status
"""


@pytest.fixture
def cramped(world):
    unshare = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    probe = " ".join([*unshare, 'mount -t tmpfs probe "$TMPDIR"'])
    if subprocess.run(probe, shell=True, capture_output=True).returncode:
        pytest.skip("a private mount namespace is not available")

    def run(place, pages, *args, status):
        world.prefix = [*unshare, "sh", "-c", CRAMPED, "sh", place, str(pages)]
        done = world.graft(*args, status=status)
        world.prefix = ()
        return done

    return run


def room(most):
    return [0, *(random.Random(seed).randint(1, most) for seed in SEEDS)]


def test_a_full_cache_still_answers(world, cramped):
    for pages in room(5):
        world.graft("state", "invalidate", "--all")
        done = cramped(
            Path.home() / ".cache/graft", pages, "state", "history", "keyed", "--json", status=0
        )
        assert [row["data"] for row in json.loads(done.stdout)] == ANSWERS
        assert "No space left" in done.stderr
        assert world.sweep("keyed") == ANSWERS
        world.assert_unharmed()


def test_a_checkout_that_does_not_fit_gives_no_answer(world, cramped):
    for pages in room(18):
        ask = ("sum", "--commit", world.commits[0], "--refresh")
        # With no room at all, Python would choose another temporary directory.
        done = cramped(os.environ["TMPDIR"], pages + 1, "state", "query", *ask, status=1)
        assert (done.stdout, "No space left" in done.stderr) == ("", True), done.stderr
        assert world.data(*ask[:-1]) == ANSWERS[0]
        world.assert_unharmed()


def test_work_state_on_a_full_disk_stays_as_it_was(world, cramped):
    world.graft("workflow", "update", "build", "--set", "key=old")
    for pages in room(3):
        update = ("workflow", "update", "build", "--set", "key=" + "new" * 9000)
        done = cramped(world.path / ".claude/state", pages, *update, status=1)
        assert "No space left" in done.stderr
        world.graft("resume")
        assert world.context() == {"key": "old"}
        world.assert_unharmed()


def test_a_full_git_directory_does_not_matter(world, cramped):
    ask = ("state", "query", "sum", "--commit", world.commits[0], "--raw")
    assert cramped(world.path / ".git", 0, *ask, status=0).stdout == f"{ANSWERS[0]}\n"
    world.assert_unharmed()


def test_a_read_only_repository(world):
    if os.geteuid() == 0:
        world.prefix = [require("setpriv"), "--bounding-set=-all", "--inh-caps=-all"]
    subprocess.run(["chmod", "-R", "a-w", world.path], check=True)
    try:
        assert world.data("sum") == ANSWERS[-1]
        assert world.data("sum", "--commit", world.commits[0]) == ANSWERS[0]
        assert world.sweep("meddling", "-j", 2) == ANSWERS
    finally:
        subprocess.run(["chmod", "-R", "u+w", world.path], check=True)
    world.assert_unharmed()


def test_a_user_without_privileges_and_then_a_read_only_cache(world):
    if os.geteuid() == 0:
        # Root without capabilities obeys permissions, and can still read its own interpreter.
        world.prefix = [require("setpriv"), "--bounding-set=-all", "--inh-caps=-all"]
    world.use_everything()
    cache = Path.home() / ".cache/graft"
    subprocess.run(["chmod", "-R", "a-w", cache], check=True)
    try:
        done = world.graft("state", "query", "sum", "--commit", world.commits[1], "--raw")
        assert (int(done.stdout), "Permission denied" in done.stderr) == (ANSWERS[1], True)
        assert "Permission denied" in world.graft("state", "invalidate", "sum", status=1).stderr
        world.write({"parts/more": "x"})
        assert world.data("sum") == ANSWERS[-1] + 1
        world.write({"parts/more": None})
    finally:
        subprocess.run(["chmod", "-R", "u+w", cache], check=True)
    assert world.data("sum") == ANSWERS[-1]
    world.assert_unharmed()


def test_a_user_who_is_not_root(world, tmp_path):
    """It may read anything, as the interpreter may be root's, but write only what it owns."""
    reading = [f"--{kind}-caps=-all,+dac_read_search" for kind in ("inh", "ambient")]
    nobody = ["--reuid=65534", "--regid=65534", "--clear-groups", "--securebits=+no_setuid_fixup"]
    world.prefix = ["setpriv", *nobody, *reading]
    if os.geteuid() or subprocess.run([require("setpriv"), *nobody, *reading, "true"]).returncode:
        pytest.skip("this process cannot become another user")
    subprocess.run(["chown", "-hR", "65534:65534", tmp_path], check=True)
    try:
        assert world.data("sum") == world.data("sum") == ANSWERS[-1]
        assert world.sweep("keyed", "-j", 2) == ANSWERS
        world.graft("workflow", "update", "build", "--set", "used=yes")
    finally:
        subprocess.run(["chown", "-hR", "0:0", tmp_path], check=True)
    world.prefix = ()
    assert world.context()["used"] == "yes"
    world.assert_unharmed()


@pytest.mark.parametrize("odd", ["a b\nc", os.fsdecode(b"a \xff\xfe")], ids=["newline", "bytes"])
def test_odd_paths(tmp_path, monkeypatch, odd):
    try:
        (base := tmp_path / odd).mkdir()
    except OSError:
        pytest.skip("the file system refuses this name")
    for name, value in sealed_environment(base).items():
        monkeypatch.setenv(name, value)
    world = World.build(base / odd, suffix=odd)

    world.use_everything()
    world.graft("state", "invalidate", "sum")
    world.graft("state", "pull")
    assert world.sweep("sum", "--cached") == ANSWERS
    world.graft("worktree", "add", "login")
    assert Repo(base / f"{odd}-login").data("sum") == ANSWERS[-1]
    world.graft("worktree", "remove", "login")
    world.git("branch", "-d", "login")
    assert json.loads(world.graft("state", "prune", "--json").stdout)
    assert world.entries()
    world.assert_unharmed()

    module = Repo.init(tmp_path / "module")
    module.commit({"file": "12345"})
    world.git("submodule", "add", "-q", module.path, "module")
    world.define({"inner": "git -C module show HEAD:file"})
    with_module = world.commit()
    world.commit()
    assert world.data("inner", "--commit", with_module) == 12345

"""SIGKILL at random moments. Each of GRAFT_TEST_SEEDS adds four kills of every command."""

import json
import os
import random
import signal
import time

import pytest

from tests.faults.world import ANSWERS, SEEDS
from tests.git.probes import contents
from tests.support import GRAFT, Repo, run_forked
from tests.work.helpers import local, plan, stored

KILLS = 4 * len(SEEDS)


@pytest.fixture
def run(world):
    """Runs a command, for at most `delay` seconds. Returns its status, duration and output."""

    def run(command, delay=None):
        began = time.monotonic()
        # A fork has done its imports, so that the kill meets graft at work.
        done = run_forked([GRAFT, *command.split()], world.path, dict(os.environ), timeout=delay)
        statuses = (0, -signal.SIGKILL) if delay else (0,)  # the kill races the command's end
        assert done.returncode in statuses, (command, done.stderr)
        return done.returncode, time.monotonic() - began, done.stdout

    return run


def kills(run, command, prepare):
    """Yields after each run. Only a kill that finds graft alive counts towards KILLS."""
    chance, landed, span = random.Random(command), 0, None
    while landed < KILLS:
        prepare()
        status, taken, _ = run(command, span and chance.uniform(0, span))
        landed += status != 0
        span = span if status else taken
        yield


@pytest.mark.parametrize(
    ("before", "command"),
    [
        ("state invalidate --all", "state query keyed"),
        ("state query keyed", "state query keyed --commit HEAD~2 --refresh"),
        ("state invalidate --all", "state history keyed -j 2"),
        ("state history keyed", "state invalidate keyed"),
        ("state history keyed", "state prune --max-size 1"),
        ("state invalidate --all", "state pull"),
    ],
    ids=["query", "commit", "sweep", "invalidate", "prune", "pull"],
)
def test_results_stay_right(world, run, before, command):
    for _ in kills(run, command, lambda: run(before)):
        if command == "state pull":
            run(command)
        elif command.startswith("state query"):
            again = command.removesuffix(" --refresh").split()  # which a receipt could answer
            answer = json.loads(world.graft(*again, fresh=True).stdout)
            assert answer["data"] == ANSWERS[1 if "--commit" in command else -1]
        sweep = "sum --cached" if command == "state pull" else "keyed"
        rows = json.loads(run(f"state history {sweep} --json")[2])
        assert [row.get("data") for row in rows] == ANSWERS
        world.assert_unharmed()


@pytest.mark.parametrize(
    "command",
    [
        "state query sum",
        "state query meddling --commit HEAD~2",
        "state history meddling -j 2",
        "state check --base HEAD~2",
    ],
    ids=["query", "commit", "sweep", "check"],
)
def test_no_file_of_the_git_directory_changes(world, run, command):
    before = contents(world.path / ".git")
    for _ in kills(run, command, lambda: run("state invalidate --all")):  # the first is not killed
        assert contents(world.path / ".git") == before
    run("state list")
    assert (contents(world.path / ".git"), os.listdir(os.environ["TMPDIR"])) == (before, [])


def test_work_state_is_old_or_new(world, run):
    kept = {}

    def prepare():
        kept[name := f"key{len(kept)}"] = "kept"
        run(f"workflow update build --set {name}=kept --set victim=old")

    for _ in kills(run, "workflow update build --set victim=new", prepare):
        run("resume")
        # The kill races the write, so both values are right.
        assert world.context() in ({**kept, "victim": "old"}, {**kept, "victim": "new"})
        assert list(world.path.glob(".claude/**/*.part")) == []
        world.assert_unharmed()


@pytest.mark.parametrize(
    ("before", "command", "outcomes"),
    [
        ("task reopen c/1", "task start c/1 --by ann", {"pending": None, "in_progress": "ann"}),
        ("task reopen c/1", "task done c/1", {"pending": None, "completed": None}),
        ("task done c/1", "task reopen c/1", {"completed": None, "pending": None}),
    ],
    ids=["start", "done", "reopen"],
)
def test_the_layers_of_a_task_agree(world, run, before, command, outcomes):
    world.write({plan("c"): "- [ ] 1 One\n- [ ] 2 Two\n"})
    run("task block c/2 --reason kept")
    for _ in kills(run, command, lambda: run(before)):
        # The kill races the write, so `outcomes` has both the old status and the new one.
        one, two = json.loads(run("task list --json")[2])
        assert (one["assigned_to"], two["reason"]) == (outcomes[one["status"]], "kept")
        box = "x" if one["status"] == "completed" else " "
        assert (world.path / plan("c")).read_text() == f"- [{box}] 1 One\n- [ ] 2 Two\n"
        assert local(world)["tasks_completed"] == ["c/1"] * (box == "x")
        run("doctor --repair")
        assert list(world.path.glob("**/*.part")) == []


@pytest.mark.parametrize(
    ("command", "file", "field"),
    [
        ("feedback add", "feedback-log.json", "entries"),
        ("context add c --note", "context/c.json", "notes"),
    ],
    ids=["feedback", "context"],
)
def test_no_note_that_was_acknowledged_is_lost(world, run, command, file, field):
    kept = []

    def prepare():
        kept.append(f"kept-{len(kept)}.")
        run(f"{command} {kept[-1]}")

    for _ in kills(run, f"{command} victim", prepare):
        run("resume")
        assert [text for text in kept if text not in str(stored(world, file)[field])] == []
        assert list(world.path.glob(".claude/**/*.part")) == []
        world.assert_unharmed()


@pytest.mark.parametrize("verb", ["add", "remove"])
def test_a_worktree_is_whole_or_absent(world, run, verb):
    tree, around = Repo(world.path.with_name("app-login")), os.listdir(world.path.parent)

    def prepare():
        if verb == "remove":
            run("worktree add login")

    for _ in kills(run, f"worktree {verb} login", prepare):
        # As after a killed `git branch`: nothing tells whose lock this is, so the user removes it.
        (world.path / ".git/refs/heads/login.lock").unlink(missing_ok=True)
        run("resume")
        if not tree.path.exists():  # it depends on when the kill came
            run("worktree add login")
        assert tree.git("status", "--porcelain", "-uno", "--branch") == "## login"
        run("worktree remove login")
        world.git("branch", "-d", "login")
        assert sorted(os.listdir(world.path.parent)) == sorted(around)
        world.assert_unharmed()


def test_the_lock_of_a_killed_pull_does_not_block_the_next(world):
    world.graft("state", "pull")
    (ref,) = world.path.glob(".git/refs/notes/graft/*")
    ref.rename(f"{ref}.lock")

    world.graft("state", "pull")

    assert ref.exists()
    world.assert_unharmed()


def test_a_cache_whose_making_was_cut_short_is_still_ignored(world, monkeypatch):
    (world.path / "cache/tmp").mkdir(parents=True)
    monkeypatch.setenv("GRAFT_CACHE_DIR", str(world.path / "cache"))

    assert world.data("sum") == ANSWERS[-1]

    world.assert_unharmed()

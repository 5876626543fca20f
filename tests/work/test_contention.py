"""Many processes at once lose no update, and a SIGKILL at any write damages nothing."""

import itertools
import json
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import ROOT
from tests.work.helpers import PLAN, ask, local, plan, state, stored, worktree


def test_sixteen_processes_claim_finish_and_update(repo):
    labels = range(1, 17)
    repo.commit({plan("login"): "".join(f"- [ ] {label} Step\n" for label in labels)})
    login = worktree(repo, "login")
    repo.graft("workflow", "start", "build")

    def work(number):
        tree, name = (repo, login)[number % 2], f"agent{number}"
        id = ask(tree, "task", "next", "--claim", "--by", name)["id"]
        tree.graft("workflow", "update", "build", "--set", f"{name}={id}")
        tree.graft("task", "done", id, "--output", number)
        return name, id

    with ThreadPoolExecutor(16) as pool:
        claims = dict(pool.map(work, labels))

    assert sorted(claims.values()) == sorted(f"login/{label}" for label in labels)
    assert stored(repo, "build.json")["context"] == claims
    tasks = stored(repo, "dependency-graph.json")["tasks"]
    assert {task["assigned_to"]: id for id, task in tasks.items()} == claims
    assert {f"agent{task['output']}": id for id, task in tasks.items()} == claims
    assert (login.path / plan("login")).read_text().count("[x]") == 16
    assert len(local(login)["tasks_completed"]) == 16


@pytest.mark.parametrize(
    ("command", "outcomes"),
    [
        ("task next --claim --by ann", {("pending", 1), ("in_progress", 1)}),
        ("task done login/1.1", {("pending", 1), ("completed", 1)}),
        ("workflow update build --phase 2", {("pending", 1), ("pending", 2)}),
    ],
    ids=["claim", "done", "update"],
)
def test_a_kill_at_each_write_leaves_what_the_next_command_mends(repo, tmp_path, command, outcomes):
    repo.commit({plan("login"): PLAN})
    login = worktree(repo, "login")
    repo.graft("workflow", "start", "build", "--phases", 3)
    repo.graft("resume")
    watched = [state(repo), login.path / ".claude", login.path / "openspec"]
    for at, folder in enumerate(watched):
        shutil.copytree(folder, tmp_path / f"saved{at}")
    seen = set()

    for point in itertools.count(1):
        for at, folder in enumerate(watched):
            shutil.rmtree(folder)
            shutil.copytree(tmp_path / f"saved{at}", folder)
        env = {
            "PYTHONPATH": str(ROOT / "tests/git/checkout/tripwire"),
            "TRIPWIRE": json.dumps([point, list(map(str, watched))]),
        }
        if (status := repo.graft(*command.split(), env=env, status=None).returncode) == 0:
            break
        assert status == -signal.SIGKILL
        for path in (path for folder in watched for path in folder.glob("[!.]*.json")):
            assert isinstance(json.loads(path.read_text()), dict)

        repo.graft("resume")

        status = stored(repo, "dependency-graph.json")["tasks"]["login/1.1"]["status"]
        done, current = status == "completed", "login/1.1" if status == "in_progress" else None
        assert (login.path / plan("login")).read_text() == PLAN.replace("[ ]", "[x]", done)
        assert local(login)["tasks_completed"] == ["login/1.1"] * done
        assert stored(repo, "current-task.json")["task_id"] == current
        assert local(login)["current_task"] == current
        assert [path for folder in watched for path in folder.rglob("*.part")] == []
        seen.add((status, stored(repo, "build.json")["current_phase"]))

    assert seen == outcomes

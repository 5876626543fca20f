"""Three agents carry two changes from their plans to the archive, with real processes and git."""

import json
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support import Repo, wait_until
from tests.work.helpers import ask, local, plan, state, tasks, worktree

PLANS = {
    plan("login"): (
        "## 1. Storage\n- [ ] 1.1 Table\n- [ ] 1.2 Index\n"
        "## 2. Page\n- [ ] 2.1 Form\n  - [ ] 2.1.1 Fields\n  - [ ] 2.1.2 Errors\n"
    ),
    plan("logs"): "- [ ] 1.1 Formatter\n- [ ] 1.2 Log sign-ins (depends on login/1.1)\n",
}
EVERY_TASK = [f"login/{label}" for label in ("1.1", "1.2", "2.1", "2.1.1", "2.1.2")]
EVERY_TASK += ["logs/1.1", "logs/1.2"]

# Claims tasks until this checkout has none left. With HANG, it stops for ever at its first.
AGENT = r"""
set -eu
while :; do
  if task=$(graft task next --here --in-order --claim --by "$1" --lease "$2" --json); then
    id=$(printf %s "$task" | sed -n 's/^  "id": "\(.*\)",$/\1/p')
    if [ -n "${HANG-}" ]; then echo "$id" > "$HANG"; exec sleep 600; fi
    echo "$id" >> "$RUN_LOG"
    echo "$1" >> "$(echo "$id" | tr / -).txt"
    graft task done "$id" --by "$1"
  elif [ $? != 3 ]; then exit 1
  elif grep -q '\[ \]' "openspec/changes/$3/tasks.md"; then sleep 0.2
  else exit 0
  fi
done
"""


def agent(tree, name, change, lease="1h", variables=()):
    command = ["env", *variables, "sh", "-c", AGENT, "agent", name, lease, change]
    return subprocess.Popen(command, cwd=tree.path, stderr=subprocess.PIPE, text=True)


def finish(process):
    try:
        _, errors = process.communicate(timeout=200)
    finally:
        process.kill()
    assert process.returncode == 0, errors


def test_the_whole_life_of_two_changes(repo, tmp_path):
    repo.commit(PLANS)
    repo.git("clone", "-q", "--bare", ".", "../hub.git")
    repo.git("remote", "add", "origin", "../hub.git")
    repo.git("fetch", "-q")
    repo.git("remote", "set-head", "origin", "main")
    login, logs = worktree(repo, "login"), worktree(repo, "logs")
    assert [tree.git("status", "--porcelain") for tree in (repo, login, logs)] == [""] * 3

    # Ann is killed while she holds a claim.
    held = tmp_path / "held"
    ann = agent(login, "ann", "login", lease="3s", variables=[f"HANG={held}"])
    try:
        wait_until(lambda: held.exists() and held.read_text())
    finally:
        ann.send_signal(signal.SIGKILL)
        ann.communicate()
    assert held.read_text() == "login/1.1\n"

    # What Bob learns in one worktree reaches the other through the hook.
    lesson = ask(login, "feedback", "add", "Validate at the boundary")["id"]
    login.graft("feedback", "apply", lesson)
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(logs.path)})
    assert "Validate at the boundary" in logs.graft("hook", "run", input=event).stdout
    logs.graft("feedback", "apply", lesson)

    # Bob, Cy and a restarted Ann work at once. The dead claim is theirs when its lease ends.
    team = [agent(login, "bob", "login"), agent(logs, "cy", "logs"), agent(login, "ann-2", "login")]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(finish, team))
    done = Path(tmp_path / "runs.log").read_text().split()
    assert sorted(done) == EVERY_TASK
    for first, then in [("login/1.1", "logs/1.2"), ("login/1.2", "login/2.1.1")]:
        assert done.index(first) < done.index(then)
    assert done.index("login/2.1") > max(done.index("login/2.1.1"), done.index("login/2.1.2"))
    log = [json.loads(line) for line in (state(repo) / "log.jsonl").read_text().splitlines()]
    assert sum(each["subject"] == "login/1.1" and "ann" in each["detail"] for each in log) == 1
    assert (local(login)["change"], local(logs)["feedback_applied"]) == ("login", [lesson])

    # Login is merged on the remote, and stays done although main is not pulled yet.
    login.commit()
    logs.commit()
    login.git("push", "-q", "origin", "login:main")
    repo.graft("worktree", "remove", "login")
    repo.graft("task", "next", status=3)

    # Logs is rebased and merged. Any conflict would fail these commands.
    logs.git("rebase", "-q", "origin/main")
    logs.graft("task", "next", status=3)
    assert logs.git("status", "--porcelain") == ""
    repo.git("pull", "-q", "--ff-only", "origin", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "Merge logs", "logs")
    repo.git("push", "-q", "origin", "main")
    assert {id: task["status"] for id, task in tasks(repo).items()} == dict.fromkeys(
        EVERY_TASK, "completed"
    )

    (repo.path / "openspec/changes/archive").mkdir()
    repo.git("mv", "openspec/changes/login", "openspec/changes/archive/2026-01-02-login")
    repo.commit()
    repo.graft("worktree", "remove", "logs")
    report = ask(repo, "resume")
    assert (report["tasks"]["ready"], report["tasks"]["in_progress"]) == ([], [])
    assert (report["feedback"], report["lost"], report["notes"]) == ([], [], [])
    assert repo.git("status", "--porcelain") == ""
    assert len(repo.git("worktree", "list").splitlines()) == 1
    repo.graft("doctor")
    repo.git("clone", "-q", ".", "../fresh")
    for id in EVERY_TASK:
        work = Repo(tmp_path / "fresh").path / f"{id.replace('/', '-')}.txt"
        assert len(work.read_text().split()) == 1

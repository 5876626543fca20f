"""Work state, with 20 worktrees that each have a commit of their own, and 50 workflows."""

import json
from dataclasses import replace

from tests.benchmarks.lab import output
from tests.benchmarks.measure import Ratio, Side
from tests.support import Repo

TASKS, WORKTREES, WORKFLOWS = 1_000, 20, 50
CHANGES = [f"change-{number}" for number in range(WORKTREES)]


def ratios(lab):
    pygit2 = Side('`python -c "import pygit2"`', [lab.programs / "python", "-c", "import pygit2"])
    small, large = project(lab, TASKS), project(lab, 10 * TASKS)
    for command in ("resume", "task next"):
        few = lab.graft(f"`graft {command}`, {TASKS:,} tasks", small, *command.split())
        many = replace(few, label=f"`graft {command}`, {10 * TASKS:,} tasks", cwd=large.path)
        yield Ratio(few, pygit2, at_most=2, rounds=30)
        yield Ratio(many, few, at_most=10, megabytes=150, rounds=10)
    update = ("workflow", "update", "flow-0", "--phase", "3", "--next", "Go on")
    yield Ratio(lab.graft("`graft workflow update`", small, *update), pygit2, at_most=1.5)


def project(lab, tasks):
    """The main branch has moved on too, so each worktree must be checked for a squash merge."""
    repo = next(lab.repositories(250))

    def graft(*args):
        return output(lab.programs / "graft", "-C", repo.path, *args)

    each = tasks // WORKTREES
    repo.commit({tasks_of(change): checklist(each, done=0) for change in CHANGES})
    worktrees = {change: Repo(graft("worktree", "add", change)) for change in CHANGES}
    for change, worktree in worktrees.items():
        worktree.commit({tasks_of(change): checklist(each, done=5), f"{change}.py": change})
    for number in range(WORKFLOWS):
        graft("workflow", "start", f"flow-{number}", "--phases", "5", "--next", "Begin")
        if number % 10 == 9:
            repo.commit({"progress.txt": f"{number}\n"})
    report = json.loads(graft("resume", "--json"))
    assert report["tasks"]["total"] >= tasks
    assert len(report["workflows"]) == WORKFLOWS
    assert [entry["status"] for entry in report["worktrees"]] == ["active"] * WORKTREES
    return repo


def tasks_of(change):
    return f"openspec/changes/{change}/tasks.md"


def checklist(tasks, done):
    """Sections of ten tasks, in which each needs the one before it."""
    lines = []
    for number in range(tasks):
        section, step = number // 10 + 1, number % 10 + 1
        if step == 1:
            lines.append(f"\n## {section}. Section\n")
        needs = f" (depends on {section}.{step - 1})" if step > 1 else ""
        box = "x" if number < done else " "
        lines.append(f"- [{box}] {section}.{step} Move part {number} to the new interface{needs}")
    return "\n".join(lines) + "\n"

"""Changes with a tasks.md and a worktree, and what graft says of them."""

import json

from tests.support import Repo

PLAN = "- [ ] 1.1 Model\n- [ ] 1.2 Form (depends on 1.1)\n- [ ] 1.3 Docs\n"
LOCAL = ".claude/worktree-state.json"


def plan(change):
    return f"openspec/changes/{change}/tasks.md"


def ask(repo, *args, **options):
    return json.loads(repo.graft(*args, "--json", **options).stdout)


def state_file(repo, name):
    return repo.path / ".claude/state" / name


def stored(repo, name):
    return json.loads(state_file(repo, name).read_text())


def local(tree):
    return json.loads((tree.path / LOCAL).read_text())


def tasks(repo, *options):
    return {task["id"]: task for task in ask(repo, "task", "list", *options)}


def worktree(repo, change, *options):
    return Repo(ask(repo, "worktree", "add", change, *options)["path"])


def statuses(report):
    return {each["change"]: each["status"] for each in report["worktrees"]}


def details(findings):
    return "\n".join(f"{each['subject']}: {each['detail']}" for each in findings)


def named_then_mended(repo, *facts, **options):
    """`doctor` tells the facts and changes nothing; `resume` mends and logs them."""

    def contents():
        return {path: path.read_bytes() for path in state_file(repo, "").glob("*.json*")}

    before = contents()
    named = details(ask(repo, "doctor", status=3, **options))
    assert contents() == before
    report = ask(repo, "resume", **options)
    log = map(json.loads, state_file(repo, "log.jsonl").read_text().splitlines())
    for told in (named, details(report["drift"]), details(log)):
        assert [fact for fact in facts if fact not in told] == [], told
    repo.graft("doctor", **options)
    return report

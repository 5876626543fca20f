"""Set up changes and worktrees, and read and write the state as a person with an editor would."""

import json
import subprocess
import time

from tests.support import Repo

PLAN = "- [ ] 1.1 Model\n- [ ] 1.2 Form (depends on 1.1)\n- [ ] 1.3 Docs\n"
GRAPH = "dependency-graph.json"
LOCAL = ".claude/worktree-state.json"


def plan(change):
    return f"openspec/changes/{change}/tasks.md"


def ask(repo, *args, **options):
    return json.loads(repo.graft(*args, "--json", **options).stdout)


def state(repo):
    return repo.path / ".claude/state"


def put(repo, files):
    """Write {name: bytes, or a value as JSON} into the state directory."""
    for name, value in files.items():
        content = value if isinstance(value, bytes) else json.dumps(value)
        repo.write({f".claude/state/{name}": content})


def stored(repo, name):
    return json.loads((state(repo) / name).read_text())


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
        return {path: path.read_bytes() for path in state(repo).glob("*.json*")}

    before = contents()
    named = details(ask(repo, "doctor", status=3, **options))
    assert contents() == before
    report = ask(repo, "resume", **options)
    log = map(json.loads, (state(repo) / "log.jsonl").read_text().splitlines())
    for told in (named, details(report["drift"]), details(log)):
        assert [fact for fact in facts if fact not in told] == [], told
    repo.graft("doctor", **options)
    return report


def conflict(tree, *args):
    assert subprocess.run(["git", *args], cwd=tree.path, capture_output=True).returncode == 1


def holders(repo):
    return {
        id: (t["status"], t["assigned_to"]) for id, t in tasks(repo).items() if t["assigned_to"]
    }


def write_graph(repo, written, **rest):
    put(repo, {GRAPH: {"tasks": written, **rest}})


def tree(directory):
    """Every file's mode and content."""
    return {
        str(path.relative_to(directory)): (
            path.stat().st_mode,
            path.is_file() and path.read_bytes(),
        )
        for path in directory.rglob("*")
    }


def days_ago(days, form="%Y-%m-%dT%H:%M:%SZ"):
    return time.strftime(form, time.gmtime(time.time() - days * 86400))

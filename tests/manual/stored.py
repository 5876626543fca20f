"""The repository behind the fixtures, and their maker: `python -m tests.manual.stored NAME`.

Fixtures stand for what users have on disk. Add a set for a new format; never make one again.
"""

import hashlib
import json
import os
import re
import sys
import tempfile
from pathlib import Path

from tests.support import Repo, sealed_environment

FIXTURES = Path(__file__).parent / "fixtures"
BASE = "@BASE@"  # in a fixture, the directory that holds the repository
_EXPIRY_YEAR = re.compile(r'(?<="expires":")\d{4}')
VARIABLES = {"FLAVOUR": "mint"}
EDITS = {"a.txt": "edited\n", "new.txt": "untracked\n", "notes.md": None}
COMMITS = ["8bb8cc92920f57c628b11fa4487822ec7bbb7b91", "aeff878f241ea62f2b8009f3908dbac9cf981010"]
DEFINITIONS = """\
commands:
  inner: {run: echo >> "$RUN_LOG"; ls | wc -l, working_dir: src, env: {A: "1"}}
state:
  plain: echo >> "$RUN_LOG"; wc -c < a.txt
  inputs:
    run: echo >> "$RUN_LOG"; cat src/*.py | wc -l
    cache: {inputs: ["src/**/*.py", "!src/old/**"]}
  keyed:
    run: echo >> "$RUN_LOG"; sh "$GRAFT_ROOT/tool.sh"
    cache: {env: [FLAVOUR, NOT_SET], tools: [tool.sh]}
  composed:
    compose: [plain, inputs]
    run: echo >> "$RUN_LOG"; cat
  sourced: {source: "command:inner", schema: schema.json}
  other-keys:
    run: echo >> "$RUN_LOG"; echo '["é", 2]'
    description: Every key that the others leave out
    shell: sh -e
    env: {B: "2"}
    exit_codes: [0, 1]
    timeout: 1m
    setup: "true"
    keep: [.venv]
    jq: "{first: .[0]}"
    schema: {type: object}
    cache: {ttl: 36500d, deterministic: false}
"""
QUERIES = ["plain", "inputs", "keyed", "composed", "sourced", "other-keys"]
TASKS = """\
- [ ] 1.1 Create the table
- [ ] 1.2 Add the index (depends on 1.1)
- [ ] 1.3 Ask for a review
- [ ] Ship it
"""
TASKS_FILE = "openspec/changes/login/tasks.md"

# Each of these prints what some state files hold.
VIEWS = [
    "workflow list",
    "workflow list --archived",
    "task list",
    "feedback list",
    "context show login",
    "worktree list",
    "resume",
]


def repository(base):
    repo = Repo.init(base / "app")
    first = {"graft.yaml": DEFINITIONS, "a.txt": "one\n", "src/m.py": "pass\n", "notes.md": ""}
    first |= {"tool.sh": "echo 7\n", "schema.json": '{"type": "integer"}', TASKS_FILE: TASKS}
    assert [repo.commit(first), repo.commit({"a.txt": "three\n"})] == COMMITS
    return repo


def cache_of(repo):
    """Worked out apart from graft's own code, so that moving the directory is noticed."""
    owner = json.dumps([str(repo.path / ".git"), ""], separators=(",", ":"))
    workspace = hashlib.sha256(owner.encode()).hexdigest()[:16]
    return Path.home() / ".cache/graft" / workspace / "app/state"


def ask(repo, *flags, commits=("",)):
    """Every query's envelope at each commit; "" is the working tree."""
    requests = "".join(f"{name} {commit}\n" for commit in commits for name in QUERIES)
    done = repo.graft("state", "batch", *flags, input=requests, env=VARIABLES)
    assert done.stderr == ""
    return [json.loads(line) for line in done.stdout.splitlines()]


def view(repo, command):
    return json.loads(repo.graft(*command.split(), "--json").stdout)


def files_in(directory):
    paths = filter(Path.is_file, directory.rglob("*"))
    return {str(path.relative_to(directory)): path.read_text("utf-8") for path in paths}


def save(files, directory, base):
    """Dot files get other names, or a stored .gitignore would hide its neighbours."""
    for name, text in files.items():
        path = directory / f"/{name}".replace("/.", "/dot-")[1:]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text.replace(str(base), BASE), "utf-8")


def load(directory, base):
    """An expiry is brought nearer: on a clock behind the maker's, it would lie beyond its ttl."""
    return {
        name.replace("dot-", "."): _EXPIRY_YEAR.sub("2100", text.replace(BASE, str(base)))
        for name, text in files_in(directory).items()
    }


def shared_files(repo):
    ref = repo.git("for-each-ref", "--format=%(refname)", "refs/notes/graft/")
    paths = repo.git("ls-tree", "-r", "--name-only", ref).split()
    return {path: repo.git("show", f"{ref}:{path}") + "\n" for path in paths}


def make_results(repo, target):
    base = repo.path.parent
    for name in QUERIES:
        repo.graft("state", "history", name, "--strict", env=VARIABLES)
    repo.graft("state", "push", "--local", env=VARIABLES)
    save(shared_files(repo), target / "ref", base)
    repo.write(EDITS)
    ask(repo)
    save(files_in(cache_of(repo)), target / "cache", base)


def make_work(repo, target):
    base = repo.path.parent
    for line in (
        "workflow start old --phases 2 --set tests_passed=true",
        "workflow finish old --summary Done",
        "workflow start migrate --phases 5 --plan plan.md --description Move",
        "workflow update migrate --phase 3 --next Drop --set rows=12 --agent scout=completed",
        "worktree add login --pr 7",
        "task done login/1.1 --output 42",
        "task block login/1.3 --reason Away",
        "task start login/1.2 --by ann",
        "task add release Tag --after login/1.2",
        "feedback add Validate --quote Please --pr 7 --spec spec.md --propose Check",
        "feedback add Explain",
        "feedback apply feedback-001",
        "context add login --decision Cookies --file a.txt --note Soon",
        "context add --preference Tabs --from-feedback feedback-002 --pattern errors=typed",
        "resume",
    ):
        repo.graft(*line.split())
    repo.graft("task", "depend", "login/1.2", "--after", "release", status=1)  # for the log
    written = [".claude/worktree-state.json", TASKS_FILE]
    files = {f"app-login/{name}": (base / "app-login" / name).read_text() for name in written}
    files |= {f"app/.claude/{k}": v for k, v in files_in(repo.path / ".claude").items()}
    save(files, target / "work", base)
    views = {command: view(repo, command) for command in VIEWS}
    save({"views.json": json.dumps(views, indent=2) + "\n"}, target / "shown", base)


def main(name):
    (target := FIXTURES / name).mkdir()
    for make in (make_results, make_work):
        with tempfile.TemporaryDirectory() as scratch:
            base = Path(scratch).resolve()
            os.environ.clear()
            os.environ.update(sealed_environment(base))
            make(repository(base), target)


if __name__ == "__main__":
    main(*sys.argv[1:])

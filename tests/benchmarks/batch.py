"""`graft state batch` against a shell loop of `git rev-parse` and `cat`, start-up included.

Both get the same requests, for 5,000 distinct cached commits. The query's `inputs` never change,
so one run fills the cache. Memory is flat if ten times the requests take at most a tenth more.
"""

import math
import subprocess
from pathlib import Path

from tests.benchmarks.measure import Ratio, Side
from tests.support import COUNT, Repo

REQUESTS = 5_000
LOOP = 'while read -r name ref; do cat "$1/$name/$(git rev-parse "$ref").json" || exit; done'


def ratios(lab):
    repo = Repo.init(lab.base / "batch")
    stream = "".join(history()).encode()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo.path, input=stream, check=True)
    repo.git("reset", "-q", "--hard")
    commits = repo.git("rev-list", "HEAD").split()
    repo.define({"size": {"run": COUNT + "wc -c < constant", "cache": {"inputs": ["constant"]}}})
    repo.commit()
    lines = [f"size {commit}\n".encode() for commit in commits]

    def batch(count):
        requests = b"".join(lines[:count])
        return lab.graft(f"`batch`, {count:,} requests", repo, "state", "batch", input=requests)

    many, few = batch(REQUESTS), batch(REQUESTS // 10)
    many.seconds()
    (state,) = Path.home().glob(f".cache/graft/*/{repo.path.name}/state")
    assert all((state / "size" / f"{commit}.json").exists() for commit in commits)
    runs = repo.runs()
    script = Side("Shell loop", ["/bin/sh", "-c", LOOP, "sh", state], repo.path, input=many.input)
    flat = math.ceil(1.1 * few.megabytes())
    yield Ratio(many, script, at_most=1 / 15, megabytes=flat, rounds=3)
    yield Ratio(few, lab.interpreter, rounds=5)
    assert repo.runs() == runs, "the command ran"


def history():
    for number in range(REQUESTS):
        yield "commit refs/heads/main\n"
        yield f"committer Test <test@example.com> {1_700_000_000 + number * 3600} +0000\n"
        yield f"data <<END\nChange {number}\nEND\n"
        yield "M 100644 inline constant\ndata <<END\nThe same at every commit\nEND\n"
        yield f"M 100644 inline src/f{number % 25}.py\ndata <<END\nvalue = {number}\nEND\n"

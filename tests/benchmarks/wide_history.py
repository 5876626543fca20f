"""300 cached commits with 10,000 numbers each, against printing them as JSON and parsing that."""

import json
import random
import shutil
import subprocess

from tests.benchmarks.lab import settled
from tests.benchmarks.measure import Ratio, Side
from tests.support import COUNT

COMMITS, NUMBERS = 300, 10_000
FIELDS = ("lines", "functions", "imports", "todos")
PARSE = "import orjson\nfor line in open('../rows.jsonl', 'rb'): orjson.loads(line)"


def results(nested, moving):
    """A result for each commit, by file. `moving` numbers change in each; a tenth rename a file."""
    chance, size = random.Random(0), len(FIELDS) if nested else 1
    names = [f"src/p{at // 100}/f{at}.py" for at in range(NUMBERS // size)]
    numbers = [chance.randrange(1000) for _ in range(NUMBERS)]
    for commit in range(COMMITS):
        for at in chance.sample(range(NUMBERS), moving):
            numbers[at] += chance.choice((-1, 1)) * chance.randint(1, 20)
        if commit % 10 == 9:
            names[chance.randrange(len(names))] = f"src/new/f{commit}.py"
        if nested:
            starts = range(0, NUMBERS, size)
            files = (dict(zip(FIELDS, numbers[at : at + size], strict=True)) for at in starts)
            yield {"files": dict(zip(names, files, strict=True))}
        else:
            yield dict(zip(names, numbers, strict=True))


def swept(lab, nested, moving):
    """A repository with a cached result of the query `wide` at each commit."""
    repo = lab.generate(1, 1)
    with subprocess.Popen(
        ["git", "fast-import", "--quiet"], cwd=repo.path, stdin=subprocess.PIPE, text=True
    ) as git:
        for commit, result in enumerate(results(nested, moving)):
            git.stdin.write(
                "commit refs/heads/wide\n"
                f"committer Test <test@example.com> {1_700_000_000 + commit * 86400} +0000\n"
                f"data <<END\nChange {commit}\nEND\n"
                f"M 100644 inline result.json\ndata <<END\n{json.dumps(result)}\nEND\n"
            )
    repo.git("checkout", "-q", "wide")
    repo.define({"wide": COUNT + "cat result.json"})
    lab.graft("sweep", repo, "state", "history", "wide", "--all", "--jq", "1", "-j", "2").seconds()
    lab.graft("query", repo, "state", "query", "wide").seconds()  # the report's current value
    return settled(repo)


def ratios(lab):
    script = '"$0/graft" state history wide --all --format jsonl >../rows.jsonl'
    parse = [shutil.which("sh"), "-c", f'{script} && "$0/python" -c "$1"', lab.programs, PARSE]
    commands = {
        format: ("history", "wide", "--all", "--format", format)
        for format in ("table", "csv", "markdown")
    }
    commands["report"] = ("report", "wide", "--all", "-o", "../report.html")
    for shape in ("flat", "nested"):
        for moving in (10, 9000):
            repo = swept(lab, shape == "nested", moving)
            runs, against = repo.runs(), Side("jsonl, then orjson", parse, repo.path)
            for name, args in commands.items():
                subject = lab.graft(f"{name}, {shape}, {moving:,} move", repo, "state", *args)
                yield Ratio(subject, against, at_most=3, megabytes=200, rounds=5)
            assert repo.runs() == runs, "the command ran"

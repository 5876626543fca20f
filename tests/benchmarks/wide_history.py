"""Cached results with four times the numbers, and four times the commits: cost must stay linear."""

import json
import random
import subprocess

from tests.benchmarks.lab import settled
from tests.benchmarks.measure import Ratio
from tests.support import COUNT

COMMITS, NUMBERS = 75, 2500
FACTOR, SLACK = 4, 1.25
FIELDS = ("lines", "functions", "imports", "todos")


def results(commits, size):
    """A result for each commit, by file. Most numbers change in each; a tenth rename a file."""
    chance = random.Random(0)
    files = {
        f"src/p{at // 100}/f{at}.py": dict.fromkeys(FIELDS, 500)
        for at in range(size // len(FIELDS))
    }
    for commit in range(commits):
        for numbers in files.values():
            numbers.update({field: numbers[field] + chance.randint(-5, 5) for field in FIELDS})
        if commit % 10 == 9:
            files[f"src/new/f{commit}.py"] = files.pop(chance.choice(list(files)))
        yield {"files": files}


def swept(lab, commits, size):
    """A repository with a cached result of the query `wide` at each commit."""
    repo = lab.generate(1, 1)
    with subprocess.Popen(
        ["git", "fast-import", "--quiet"], cwd=repo.path, stdin=subprocess.PIPE, text=True
    ) as git:
        for commit, result in enumerate(results(commits, size)):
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
    commands = {
        format: ("history", "wide", "--all", "--format", format)
        for format in ("table", "csv", "markdown")
    }
    commands["report"] = ("report", "wide", "--all", "-o", "../report.html")
    shapes = (COMMITS, NUMBERS), (COMMITS * FACTOR, NUMBERS), (COMMITS, NUMBERS * FACTOR)
    repos = {
        f"{commits} commits of {size:,}": swept(lab, commits, size) for commits, size in shapes
    }
    runs = [repo.runs() for repo in repos.values()]
    for name, args in commands.items():
        small, *larger = (
            lab.graft(f"{name}, {shape}", repo, "state", *args) for shape, repo in repos.items()
        )
        megabytes = round(FACTOR * small.megabytes())
        for side in larger:
            yield Ratio(side, small, at_most=FACTOR * SLACK, megabytes=megabytes, rounds=5)
    assert [repo.runs() for repo in repos.values()] == runs, "the command ran"

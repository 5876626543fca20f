"""Per-file queries agree with real git at every commit of generated histories."""

import json
import os
import random
import shutil
import subprocess
from collections import Counter

import pytest

import graft
from tests.per_file.tools import checksums, checksums_on_disk
from tests.support import seeds

NAMES = [
    "a.py", "b.txt", "d", "d/a.py", "d/e/f.py", "d/e", "d/data.bin", "with space.py",
    "new\nline.py", "-dash.py", os.fsdecode(b"caf\xe9.py"), "é/ü.py", "d/[x].py", "D2/a.PY",
]  # fmt: skip
CONTENTS = [
    b"", b"\n", b"one", b"TODO\n", b"TODO TODO\nx\n\n", b"a\r\nTODO\r\n", b"\0TODO\n", b"end\nx",
    b"x" * 7999 + b"\0\nTODO\n", b"x" * 8000 + b"\0\nTODO\n", b"\xff\xfd TODO\nx\n", b"\rx\r",
]  # fmt: skip
RULES = [
    "*.py binary", "*.py -diff", "*.py diff", "*.py !diff", "*.bin diff", "* text=auto", "d binary",
    "d/* binary", "d/** -diff", "/a.py binary", "**/e/*.py binary", "e/ binary", "!a.py binary",
    '"with space.py" binary', '"new\\nline.py" -diff', '"caf\\351.py" binary', "*.txt eol=crlf",
    "[attr]blob -diff", "[attr]deep blob", "*.py blob", "b.* deep", "*.py -blob", "* diff=opaque",
    "a.py diff=plain", "*.py diff=other", "[a-b].* binary diff", "\\[x\\].py binary", "# * binary",
    "?.py binary\r", "*.py binary b@d",
]  # fmt: skip
PATTERNS = {"todo": "TODO|FIXME", "blank": "^$", "x": "^x$", "any": "y*"}


def mutate(repo, chance):
    path = repo.path / chance.choice(NAMES)
    present = [each for each in map(repo.path.joinpath, NAMES) if each.is_file()]
    action = chance.choice(["write"] * 5 + ["rename", "delete", "mode", "link", "rules", "rules"])
    if action == "rules":
        path = repo.path / chance.choice(["", "", "d", "d/e"]) / ".gitattributes"
    if action in ("delete", "mode"):
        for each in chance.sample(present, min(1, len(present))):
            each.unlink() if action == "delete" else each.chmod(each.stat().st_mode ^ 0o111)
        return
    content = chance.choice(CONTENTS) * chance.randint(1, 2)
    if action == "rules":
        content = "\n".join(chance.sample(RULES, chance.randint(0, 5))).encode()
    elif action == "rename" and present:
        content = (source := chance.choice(present)).read_bytes()
        source.unlink()
    for above in path.parents:  # a file becomes a directory, and the other way round
        if above.is_symlink() or above.is_file():
            above.unlink()
    shutil.rmtree(path, ignore_errors=True)
    path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to("nowhere\nTODO") if action == "link" else path.write_bytes(content)


def generate(repo, chance):
    repo.git("config", "diff.opaque.binary", "true")
    repo.git("config", "diff.plain.binary", "false")
    repo.git("config", "core.safecrlf", "false")
    outer = "\n".join(chance.sample(RULES, chance.choice([0, 0, 2])))
    repo.write({".git/info/exclude": "graft.yaml\n", ".git/info/attributes": outer})
    commits = []
    for number in range(16):
        parents = commits[-1:]
        if len(commits) > 2 and chance.random() < 0.3:
            parents = chance.sample(commits, chance.randint(1, 2))
            repo.git("read-tree", "--reset", "-u", parents[0])
        for _ in range(chance.randint(0, 4) if commits else 6):
            mutate(repo, chance)
        repo.git("add", "-A")
        flags = [flag for parent in parents for flag in ("-p", parent)]
        commits.append(repo.git("commit-tree", repo.git("write-tree"), "-m", number, *flags))
    flags = [flag for parent in commits[::-3] for flag in ("-p", parent)]
    repo.git("reset", "-q", repo.git("commit-tree", repo.git("write-tree"), "-m", "all", *flags))


def git_says(repo, commit):
    """Each query's value for each file, by git in a checkout whose attributes are the commit's."""

    def git(*args):
        return subprocess.run(["git", *args], cwd=repo.path, capture_output=True).stdout

    def grep(pattern):
        # Given a single pattern, git grep sees an empty line after the last newline.
        output = git("grep", "-IczE", "-e", pattern, "--and", "-e", pattern, commit)
        words = output.removesuffix(b"\n").split(b"\0")
        counts, paths = [], words[:1]
        for word in words[1:]:
            count, _, path = word.partition(b"\n")
            counts.append(int(count))
            paths.append(path)
        return {os.fsdecode(path[41:]): n for path, n in zip(paths, counts, strict=False)}

    repo.git("read-tree", "--reset", "-u", commit)
    rows = (each.split(b"\t", 1) for each in git("ls-tree", "-rlz", commit).split(b"\0")[:-1])
    sizes = {os.fsdecode(path): int(info.split()[3]) for info, path in rows if info[:3] == b"100"}
    found = {name: grep(pattern) for name, pattern in PATTERNS.items()}
    return found | {"lines": grep("^"), "bytes": sizes, "files": dict.fromkeys(sizes, 1)}


def totals(values):
    sums = {name: sum(files.values()) for name, files in values.items()}
    return {
        **{name: sums[name] for name in ("lines", "bytes", "files")},
        "python": sum(n for path, n in values["lines"].items() if path.endswith(".py")),
        "matches": {name: sums[name] for name in PATTERNS},
    }


@pytest.mark.parametrize("seed", seeds(8))
def test_every_row_equals_git(repo, seed, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setenv("LC_ALL", "C")
    generate(repo, chance)
    queries = {name: {"count": name} for name in ("lines", "bytes", "files")}
    queries |= {"python": {"count": "lines", "files": "*.py"}, "matches": {"match": PATTERNS}}
    repo.define(queries)
    project, head = graft.Project.open(repo.path), repo.git("rev-parse", "HEAD")
    by_file = {commit: git_says(repo, commit) for commit in repo.git("rev-list", head).split()}
    expected = {commit: totals(values) for commit, values in by_file.items()}
    repo.git("reset", "-q", "--hard")

    selections = [{"n": 3}, {"sample": 4}, {"n": 99}, {"n": 99, "all_parents": True}] * 2
    for name in queries:
        for selection in chance.sample(selections, len(selections)):
            for row in project.history(name, **selection):
                assert (row.error, row.data) == (None, expected[row.commit][name]), (name, row)
        commit = chance.choice(list(expected))
        assert project.query(name, commit).data == expected[commit][name]

    for row in project.history("lines", n=99, all_parents=True, by="directory"):
        groups = Counter()
        for path, lines in by_file[row.commit]["lines"].items():
            groups[path.partition("/")[0] if "/" in path else "."] += lines
        assert +Counter(row.data["by"]) == groups

    for _ in range(5):
        mutate(repo, chance)
    dirty = {name: project.query(name).data for name in queries}
    repo.git("add", "-A")
    staged = json.loads(repo.graft("state", "query", "lines", "--staged", "--raw").stdout)
    committed = totals(git_says(repo, repo.commit()))
    assert (dirty, staged) == (committed, committed["lines"])


@pytest.mark.parametrize("seed", seeds(3))
def test_each_sees_the_files_of_a_fresh_worktree(repo, seed, tmp_path):
    generate(repo, random.Random(seed))
    repo.define({"q": checksums()})
    for row in graft.Project.open(repo.path).history("q", all=True, all_parents=True, jobs=2):
        repo.git("worktree", "add", "-q", "--detach", fresh := tmp_path / row.commit, row.commit)
        listed = (
            each.split("\t", 1) for each in repo.git("ls-tree", "-rz", row.commit).split("\0")[:-1]
        )
        paths = [path for info, path in listed if info.startswith("100")]
        assert (row.error, row.data) == (None, checksums_on_disk(fresh, paths) or 0)

"""The digests of cache format 1. If one changes, every stored result of its kind becomes a miss.

The expected values come from the release that introduced the format. Never regenerate them.
"""

import json
import os
from pathlib import Path

import pytest

import graft
from tests.support import Repo

EVERY_KEY = {
    "run": "echo 1",
    "description": "left out of the digest",
    "shell": "/bin/sh -e",
    "env": {"B": "2", "A": "1"},
    "exit_codes": [1, 0],
    "timeout": 5,
    "jq": ". + 1",
    "setup": "true",
    "compose": ["plain"],
    "schema": {"type": "number"},
    "keep": ["build"],
    "cache": {
        "deterministic": False,
        "ttl": "1h",
        "inputs": ["*.txt"],
        "tools": ["a.txt"],
        "env": ["TZ", "UNSET"],
    },
}
QUERIES = {
    "plain": "echo 1",
    "every-key": EVERY_KEY,
    "schema-file": {"run": "echo 1", "schema": "schema.json"},
    "sourced": {"source": "command:inner"},
    "composed": {"compose": ["plain", "inputs"]},
    "inputs": {"run": "echo 1", "cache": {"inputs": ["a.txt", "ignored.log"]}},
    "littering": "echo litter > litter.out; echo 1",
}
LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 1\n"


@pytest.fixture
def repo(repo):
    repo.define(QUERIES, commands={"inner": {"run": "echo 1", "working_dir": "sub"}})
    repo.commit(
        {
            "a.txt": "a\n",
            "b.txt": "b\n",
            "schema.json": '{"type": "number"}',
            ".gitignore": "*.log\n",
            "sub/graft.yaml": "state: {plain: echo 1}\n",
        }
    )
    return repo


def metadata(directory, name):
    return graft.Project.open(directory).query(name).metadata


def edited(repo):
    repo.write({"a.txt": "edited\n", "b.txt": None})


def untracked(repo):
    repo.write({"new.txt": "new\n", "tool": "#!/bin/sh\n"})
    (repo.path / "tool").chmod(0o755)
    os.symlink("a.txt", repo.path / "link")
    Repo.init(repo.path / "nested")


def staged(repo):
    repo.write({"a.txt": None, "b.txt": None, "new.txt": "new\n", "later.txt": "later\n"})
    os.symlink("new.txt", repo.path / "b.txt")
    repo.git("add", "a.txt", "b.txt", "new.txt")
    repo.git("add", "--intent-to-add", "later.txt")


def conflicted(repo):
    blob = repo.git("rev-parse", "HEAD:a.txt")
    stages = "".join(f"100644 {blob} {stage}\ta.txt\n" for stage in (1, 2, 3))
    script = f"!printf '0 {'0' * 40}\ta.txt\n{stages}' | git update-index --index-info"
    repo.git("-c", f"alias.conflict={script}", "conflict")


def hidden_from_git(repo):
    repo.git("update-index", "--assume-unchanged", "a.txt")
    repo.git("update-index", "--skip-worktree", "b.txt")
    edited(repo)


def filtered(repo):
    repo.commit({".gitattributes": "*.bin filter=lfs\na.txt filter=x\n", "big.bin": LFS_POINTER})
    repo.git("config", "filter.x.clean", "cat")
    repo.write({"a.txt": "touched\n"})


def submodules(repo):
    module = Repo.init(repo.path / "module")
    first = module.commit({"m.txt": "m\n"})
    (repo.path / "empty").mkdir()
    for path in ("module", "empty"):
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{first},{path}")
    repo.git("commit", "-qm", "submodules")
    module.commit({"m.txt": "moved\n"})
    module.write({"m.txt": "edited\n"})


def ignored_input(repo):
    repo.write({"ignored.log": "log\n"})


DEFINITIONS = {
    "plain": "e3d0d4401f57afb74bb68e37e5ec1a18",
    "every-key": "4e1e3d70e6009e045fb53a9d79c3b351",
    "schema-file": "5872a5e8194e433bb8334ecb904f7c6e",
    "sourced": "abd903f35a33c941c3735986b88a7f47",
    "composed": "ceff9299df7bb94b7ea6dc69c6d6aa2c",
    "inputs": "091b1f422abb294aa77d3685886a7fc2",
    "littering": "9584a74e01f66d4392dfe01675b639a3",
    "in a subdirectory": "65d16a817bd67f75064c823f7390c3ee",
    "with CRLF": "cfecde9ba4ae0f0501fe6731b5aa1fe3",
}

TREES = {
    edited: ["90740933b96e3e8e506250a117e5233c", "83cfdd625df7bdb802837eb450244b9a"],
    untracked: ["8a436b7d8abe6a7c500ed6617ebf617b", "573dba496fac982115bc5fb13fe74473"],
    staged: ["657be7308ea57fae70593b27d1f12ff2", "dd4aa9af83fefdb808f91938031a64c8"],
    conflicted: ["e0733a4145bc25b856de9898fae0ea26", "09ebc6a46a351935574f2dfa0891ef82"],
    hidden_from_git: ["161197c64791ea75d901f360dc1a2353", "a3069c08b2f6b6863a00ae23af5f2be6"],
    filtered: ["873548116bc8d1092e4272ff1c44f766", "7952acf47095dbeede46022680834f30"],
    submodules: ["606295dc0f6417b34ef7a4cbda8bd594", "8e784f36363d0259cf8a93b6c094af0e"],
    ignored_input: [None, "fe30f74189c51b41a45bb7032016e12c"],
}


def test_definitions(repo):
    found = {name: metadata(repo.path, name)["definition"] for name in QUERIES}
    found["in a subdirectory"] = metadata(repo.path / "sub", "plain")["definition"]
    repo.git("config", "core.autocrlf", "true")
    found["with CRLF"] = metadata(repo.path, "plain")["definition"]
    assert found == DEFINITIONS


@pytest.mark.parametrize(("change", "expected"), TREES.items())
def test_trees_that_differ_from_head(repo, change, expected):
    change(repo)
    found = [metadata(repo.path, name).get("tree") for name in ("plain", "composed")]
    assert found == expected


def test_an_unwatched_run_of_a_query_that_left_files_is_no_hit(repo):
    commit = metadata(repo.path, "plain")["commit_hash"]
    (folder,) = Path.home().glob(".cache/graft/*/app/state/plain")
    entry = json.loads((folder / f"{commit}.json").read_bytes())
    del entry["metadata"]["verified"]
    Repo(folder).write({f"{commit}.json": json.dumps(entry)})
    assert repo.query("plain", "--cached")["data"] == entry["data"]
    Repo(folder).write({"left/hint": "{}"})
    repo.graft("state", "query", "plain", "--cached", status=3)

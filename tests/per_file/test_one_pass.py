"""One sweep serves several queries, in one process or in several."""

import contextlib
import json
import subprocess
from collections import Counter

import pytest

import graft
from graft.git.trees.objects import Objects
from graft.history import rows
from graft.history.selection import Selection
from graft.history.sweep import LocalRunner
from graft.query.project import open_project

QUERIES = {
    "lines": {"count": "lines", "files": "*.py"},
    "marks": {"match": "x", "files": ["*.py", "*.txt"]},
    "files": {"count": "files"},
}


def all_rows(repo, jobs):
    asked = [rows.Question(name) for name in QUERIES]
    with open_project(str(repo.path)) as project:
        history = rows.History(project, asked, Selection(all=True), LocalRunner(jobs))
        with contextlib.closing(history):
            return {each.name: [row.data for row in history.rows(each)] for each in asked}


def test_each_tree_and_blob_is_read_once_for_all_queries(repo, monkeypatch):
    repo.write({".git/info/exclude": "graft.yaml\n"})
    repo.define(QUERIES)
    repo.commit({"d/a.py": "x\ny\n", "b.txt": "x\nx\nx\n"})
    repo.commit({"d/a.py": "x\nx\ny\n", "c.md": "x\n"})
    reads, read = Counter(), Objects.read
    monkeypatch.setattr(Objects, "read", lambda self, id: reads.update([id]) or read(self, id))
    assert all_rows(repo, 1) == {"lines": [2, 3], "marks": [4, 5], "files": [2, 3]}
    assert set(reads.values()) == {1}


@pytest.mark.fresh
def test_a_history_long_enough_for_several_processes(repo):
    def commit(number):
        edits = (
            f"M 100644 inline {n}.py\ndata <<E\n{number} {n}\n{'x' * (number % 2)}\nE\n"
            for n in range(4)
        )
        header = f"commit refs/heads/main\ncommitter T <t@example.com> {number + 1} +0000\ndata 0\n"
        return header + "".join(edits)

    stream = "".join(map(commit, range(600))).encode()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo.path, input=stream, check=True)
    repo.define(QUERIES)
    expected = [4 * (number % 2) for number in range(600)]
    printed = repo.graft("state", "history", "marks", "--all", "--json", "-j", 3).stdout
    assert [row["data"] for row in json.loads(printed)] == expected
    found = graft.Project.open(repo.path).history("marks", all=True, cached=True)
    assert [row.data for row in found] == expected

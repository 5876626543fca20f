"""A worktree that something else deletes during a run gives no result."""

import json

import pytest

from tests.git.probes import filed_under

CLEANERS = {
    "everything": 'rm -rf "$TMPDIR"/*',
    "the temporary directory itself": 'rm -rf "$TMPDIR"',
    "files only": 'find "$TMPDIR" -type f -delete',
    "what a star matches": 'rm -rf "$TMPDIR"/*/*',
    "the worktree": 'rm -rf "$TMPDIR"/*/app',
    "the oldest file": 'rm "$TMPDIR"/*/.graft-*',
    "and the command fails": 'rm -rf "$TMPDIR"/*; exit 1',
}


def sweep(repo, script):
    repo.define({"q": f"if [ -e 2.py ] && [ ! -e 3.py ]; then {script}; fi; ls *.py | wc -l"})
    commits = [repo.commit({f"{number}.py": ""}) for number in (1, 2, 3)]
    return commits, json.loads(repo.graft("state", "history", "q", "--json").stdout)


@pytest.mark.parametrize("cleaner", CLEANERS)
def test_only_that_commit_fails(repo, cleaner):
    commits, rows = sweep(repo, CLEANERS[cleaner])

    assert [row.get("data") for row in rows] == [1, None, 3]
    assert "was deleted during the run" in rows[1]["error"]
    assert filed_under(repo, commits[1]) == []
    assert repo.snapshot()["temporary files"] == []


def test_a_command_may_empty_its_own_worktree(repo):
    _, rows = sweep(repo, "find . -mindepth 1 -delete")
    assert [row.get("data") for row in rows] == [1, 0, 3]

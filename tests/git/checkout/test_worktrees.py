"""Temporary worktrees hold what git would write, and go away whatever was done in them."""

import json
import shutil

import pytest

from tests.git.probes import linked_worktree, listing_by_git, two_commits
from tests.support import COUNT, wait_until


def test_the_files_are_those_that_git_checks_out(repo):
    repo.write({"run.sh": "true\n", "größe/a b": "x"})
    (repo.path / "run.sh").chmod(0o755)
    (repo.path / "link").symlink_to("nowhere")
    attributes = {".gitattributes": "*.txt eol=crlf\n*.c ident\n", "z/.gitattributes": "* eol=lf\n"}
    # `-first.txt` and `.early/` sort before the .gitattributes that governs them.
    texts = dict.fromkeys(["-first.txt", ".early/a.txt", "late.txt", "z/-a.txt"], "a\nb\n")
    old = two_commits(repo, {**attributes, **texts})
    repo.commit({".gitattributes": "late.txt eol=lf\n", "z/.gitattributes": None})

    assert repo.data("tree", "--commit", old) == listing_by_git(repo, old)


def test_git_sees_a_clean_detached_checkout_and_no_new_branch(repo):
    facts = ["rev-parse HEAD", "branch --show-current", "status --porcelain", "ls-files value"]
    facts.append("for-each-ref --format='%(refname)'")
    old = two_commits(repo, facts="echo [" + ",".join(f'\\""$(git {f})"\\"' for f in facts) + "]")

    assert repo.data("facts", "--commit", old) == [old, "", "", "value", "refs/heads/main"]


def test_git_can_tell_that_a_swept_worktree_is_clean_without_reading_files(repo):
    repo.define({"stale": "git diff-files --name-only | wc -l; echo touched > same"})
    (repo.path / "link").symlink_to("a.txt")
    repo.commit({"a.txt": "1\n", "same": "1\n"})
    repo.commit({".gitattributes": "*.txt eol=crlf\n"})
    repo.commit({"a.txt": "2\n"})

    rows = json.loads(repo.graft("state", "history", "stale", "--json").stdout)

    assert [row["data"] for row in rows] == [0, 0, 0]


@pytest.mark.parametrize(
    "tampering",
    [
        "mkfifo fifo; mkdir -p a/b; touch a/b/c; chmod 0 a/b; chmod 500 a .",
        'ln -s "$GRAFT_ROOT" out; ln -f "$GRAFT_ROOT/value" value; git init -q nested',
        'git worktree lock "$PWD"; rm .git',
        'here=$PWD; cd /; rm -rf "$here"; ln -s "$GRAFT_ROOT" "$here"',
    ],
    ids=["read-only", "links", "locked", "replaced"],
)
def test_a_tampered_worktree_is_removed_and_nothing_else(repo, tampering):
    old = two_commits(repo, tamper=f"cat value; {tampering}; true")
    before, mode = repo.snapshot(), repo.path.stat().st_mode

    assert repo.data("tamper", "--commit", old) == 1
    assert repo.snapshot() == before
    assert repo.path.stat().st_mode == mode


def test_the_users_own_worktrees_are_left_alone_even_when_stale(repo, tmp_path):
    old = two_commits(repo)
    linked_worktree(repo, tmp_path / "live")
    shutil.rmtree(linked_worktree(repo, tmp_path / "unmounted").path)
    before = repo.snapshot()

    assert repo.data("value", "--commit", old) == 1
    assert repo.snapshot() == before


def test_concurrent_misses_run_each_commit_once(repo):
    repo.define({"value": COUNT + "cat value"})
    commits = [repo.commit({"value": f"{number}\n"}) for number in range(5)]
    before = repo.snapshot()
    asked = [0, 1, 2, 3] * 2

    callers = [repo.start("state", "query", "value", "--commit", commits[n]) for n in asked]
    outputs = [caller.communicate(timeout=120) for caller in callers]

    assert [caller.returncode for caller in callers] == [0] * len(asked), outputs
    assert [json.loads(stdout)["data"] for stdout, _ in outputs] == asked
    assert repo.runs() == 4
    assert repo.snapshot() == before


def test_a_live_runs_worktree_survives_other_runs(repo, tmp_path):
    gate = tmp_path / "gate"
    old = two_commits(repo, slow=f'{COUNT}until [ -e "{gate}" ]; do sleep 0.05; done; cat value')
    before = repo.snapshot()

    slow = repo.start("state", "query", "slow", "--commit", old)
    try:
        wait_until(lambda: repo.runs("slow"))
        assert repo.data("value", "--commit", old) == 1
    finally:
        gate.touch()
        stdout, stderr = slow.communicate(timeout=60)

    assert slow.returncode == 0, stderr
    assert json.loads(stdout)["data"] == 1
    assert repo.snapshot() == before

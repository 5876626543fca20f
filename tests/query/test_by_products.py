"""Files that appear during a run in place. The command may have written them, or the user."""

import json
import sys

import pytest

from tests.query.helpers import PAUSE, filed_under, release, start_with, wait_for_pause
from tests.support import COUNT

LITTERING = COUNT + "echo $$ > coverage.json; cat value.json"
# Stands for a user who saves a file in the checkout during the run, wherever that takes place.
SAVING = COUNT + '[ -z "$SAVE" ] || seq "$SAVE" > "$GRAFT_ROOT/new.py"; cat *.py | wc -l'


def test_a_query_that_leaves_a_file_hits_on_its_repeat_and_is_listed(repo):
    commit = start_with(repo, LITTERING)
    note = repo.graft("state", "query", "q").stderr
    assert "coverage.json" in note and ".gitignore" in note
    answer = repo.query("q")
    assert (answer["data"], answer["metadata"]["dirty"], repo.runs()) == (1, False, 1)
    assert json.loads(repo.graft("state", "list", "--json").stdout)[0]["cached"] is True
    assert filed_under(repo, commit) == []

    repo.graft("state", "invalidate", "q")
    assert (repo.data("q"), repo.data("q"), repo.runs()) == (1, 1, 2)
    repo.write({"coverage.json": "the user's own"})
    assert (repo.data("q"), repo.runs()) == (1, 3)


def test_a_file_that_was_there_before_has_to_be_rewritten_twice(repo):
    start_with(repo, LITTERING)
    repo.write({"coverage.json": "from a run by hand"})
    assert "coverage.json changed while it ran" in repo.graft("state", "query", "q").stderr
    assert repo.entries() == []
    assert (repo.data("q"), repo.data("q"), repo.runs()) == (1, 1, 2)


def test_leftovers_make_no_composed_query_dirty_in_either_order(repo):
    orders = {"first": ["q", "files"], "last": ["files", "q"]}
    composed = {name: {"compose": parts} for name, parts in orders.items()}
    start_with(repo, LITTERING, files="git ls-files | wc -l", **composed)
    for name in ("last", "last", "first"):
        assert repo.query(name)["metadata"]["dirty"] is False
    assert repo.runs() == 1


def test_a_run_in_a_worktree_shows_that_the_query_writes_a_file(repo):
    start_with(repo, LITTERING, other="echo 0")
    repo.query("q")
    repo.graft("state", "history", "q")
    repo.write({"value.json": "2"})
    repo.git("commit", "-qam", "change")
    assert repo.query("q")["metadata"]["dirty"] is False
    assert filed_under(repo, repo.git("rev-parse", "HEAD"))
    assert (repo.data("q", "--commit", "HEAD"), repo.runs("q")) == (2, 3)
    assert repo.query("other")["metadata"]["dirty"] is True

    repo.write({"coverage.json": "the user's own"})
    assert repo.query("q")["metadata"]["dirty"] is True


def test_a_file_saved_during_runs_reaches_no_commit_and_hides_from_no_check(repo):
    checks = {"flat": {"query": "q", "max_increase": 0}, "few": {"query": "late", "max": 1}}
    late = 'cat *.py | wc -l; [ -z "$SAVE" ] || seq "$SAVE" > new.py'
    repo.define({"q": SAVING, "late": late}, checks=checks)
    repo.commit({"a.py": "1\n"})
    assert repo.data("late", env={"SAVE": "2"}) == 1
    repo.graft("state", "check", "few", status=3)

    (repo.path / "new.py").unlink()
    for lines in 5, 9, 7:
        assert repo.data("q", "--refresh", env={"SAVE": str(lines)}) == 1 + lines
    assert repo.data("q", "--commit", "HEAD") == 1
    repo.graft("state", "check", "flat", "--base", "HEAD", status=3)
    assert repo.query("q", "--refresh")["metadata"]["dirty"] is True
    (repo.path / "new.py").unlink()
    assert repo.data("q") == 1


def test_a_commit_that_is_disturbed_in_place_is_measured_again_in_a_worktree(repo):
    repo.define({"q": SAVING})
    repo.commit({"a.py": "1\n"})
    answer = repo.query("q", "--commit", "HEAD", env={"SAVE": "5"})
    assert (answer["data"], answer["metadata"]["ran"]) == (1, "worktree")


def test_git_status_during_a_run_is_no_movement_but_staging_is(repo):
    refresh = "GIT_OPTIONAL_LOCKS=1 git status > /dev/null; echo 1"
    staging = "git rm -q --cached value.json; git ls-files | wc -l; git add value.json"
    start_with(repo, refresh, staging=staging)
    (repo.path / "value.json").touch()
    assert repo.graft("state", "query", "q").stderr == ""
    assert "the index changed" in repo.graft("state", "query", "staging").stderr
    assert len(repo.entries()) == 1


def test_a_switch_to_another_branch_and_back_stores_nothing(repo):
    start_with(repo, PAUSE + "echo 1")
    repo.git("branch", "other")
    running = repo.start("state", "query", "q")
    wait_for_pause()
    repo.git("switch", "-q", "other")
    repo.git("switch", "-q", "main")
    release()
    assert "HEAD changed" in running.communicate(timeout=60)[1]
    assert repo.entries() == []


def test_a_by_product_that_the_user_has_edited_counts_again(repo):
    start_with(repo, "touch notes; wc -l < notes")
    repo.query("q")
    repo.graft("state", "history", "q")
    repo.write({"notes": "a\nb\n"})
    for _ in range(2):
        assert (repo.data("q"), repo.data("q"), repo.data("q", "--refresh")) == (2, 2, 2)
        repo.graft("state", "history", "q")
        repo.git("commit", "-q", "--allow-empty", "-m", "next")
        assert repo.data("q", "--commit", "HEAD") == 0


@pytest.mark.skipif(sys.platform != "linux", reason="it needs inotify")
def test_a_file_that_came_and_went_beside_an_ignored_one_reaches_no_commit_or_check(repo):
    script = '[ -z "$SAVE" ] || touch b.py; ls *.py | wc -l; rm -f b.py; date > run.log'
    repo.define({"q": COUNT + script}, checks={"one": {"query": "q", "max": 1}})
    repo.commit({"a.py": "", ".gitignore": "*.log\n"})
    assert "b.py" in repo.graft("state", "query", "q", env={"SAVE": "1"}).stderr
    repo.graft("state", "check")
    assert (repo.data("q", "--commit", "HEAD"), repo.data("q"), repo.runs()) == (1, 1, 2)

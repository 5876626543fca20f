"""Several callers at once, and graft called from inside a query."""

import json

import pytest

from tests.query.helpers import (
    PAUSE,
    READ,
    error_of,
    release,
    start_with,
    two_commits,
    wait_for_pause,
)
from tests.support import COUNT

pytestmark = pytest.mark.fresh

SLOW = COUNT + PAUSE + "cat value.json"


def answer_of(process):
    stdout, stderr = process.communicate(timeout=60)
    assert process.returncode == 0, stderr
    return json.loads(stdout)["data"]


def start_waiting(repo, *args):
    """Start a second caller, and return once it says that it waits for the first."""
    process = repo.start("state", "query", *args, "-v")
    assert any("wait" in line.lower() for line in process.stderr)
    return process


def test_of_several_callers_one_runs_and_the_others_read_its_result(repo):
    old, _ = two_commits(repo, SLOW)
    before = repo.snapshot()
    first = repo.start("state", "query", "q", "-c", old)
    wait_for_pause()
    others = [start_waiting(repo, "q", "-c", old) for _ in range(2)]
    release()
    assert [answer_of(caller) for caller in (first, *others)] == [1, 1, 1]
    assert (repo.runs(), repo.snapshot()) == (1, before)


def test_a_waiting_caller_takes_over_from_one_that_is_stopped(repo):
    start_with(repo, SLOW)
    first = repo.start("state", "query", "q")
    wait_for_pause()
    second = start_waiting(repo, "q")
    first.terminate()
    first.communicate(timeout=60)
    release()
    assert (answer_of(second), repo.runs()) == (1, 2)


def test_an_edit_made_while_a_caller_waits_does_not_poison_the_commit(repo):
    start_with(repo, SLOW)
    first = repo.start("state", "query", "q")
    wait_for_pause()
    second = start_waiting(repo, "q")
    repo.write({"value.json": "2"})
    release()
    assert [answer_of(first), answer_of(second)] == [2, 2]
    repo.git("restore", "value.json")
    assert repo.data("q") == 1


def test_a_run_holds_up_neither_other_queries_nor_cached(repo):
    start_with(repo, SLOW, other=READ)
    running = repo.start("state", "query", "q")
    wait_for_pause()
    assert repo.data("other") == 1
    repo.graft("state", "query", "q", "--cached", status=3)
    release()
    assert answer_of(running) == 1


def test_a_query_can_call_graft(repo):
    old, _ = two_commits(repo, outer="graft state query q --jq '. * 10'")
    before = repo.snapshot()
    assert repo.data("outer", "--commit", old) == 10
    assert (repo.data("q", "--commit", old), repo.runs()) == (1, 1)
    assert repo.snapshot() == before


def test_a_query_can_call_itself_at_another_commit(repo):
    run = 'if [ "$(cat value.json)" = 1 ]; then echo 1; else graft state query q -c @~ --jq .+5; fi'
    two_commits(repo, run)
    assert repo.data("q") == 6


def test_a_call_from_inside_a_query_never_waits(repo):
    only_the_first_pauses = f'if [ ! -e "$HOME/paused" ]; then {PAUSE} fi; echo 1'
    start_with(
        repo, only_the_first_pauses, outer={"run": "graft state query q --raw", "timeout": 30}
    )
    running = repo.start("state", "query", "q")
    wait_for_pause()
    assert repo.data("outer") == 1
    release()
    assert answer_of(running) == 1


def test_a_cycle_of_calls_is_an_error(repo):
    # The count stops the recursion, should graft fail to.
    guard = COUNT + 'test "$(wc -l < "$RUN_LOG")" -lt 5 && '
    start_with(repo, guard + "graft state query other", other=guard + "graft state query q")
    assert "cycle: q -> other -> q" in error_of(repo, "q")
    assert (repo.runs(), repo.entries()) == (2, [])

"""What ends a result while the repository stands still: `ttl`, `env` and `tools`."""

import time
from pathlib import Path

import pytest

from tests.fastpath.receipts import fast_hit, receipts
from tests.query.helpers import READ, error_of, start_with, two_commits
from tests.support import COUNT

TICKET = COUNT + 'grep -cx "$GRAFT_QUERY" "$RUN_LOG"'


def lasting(ttl, **cache):
    return {"run": TICKET, "cache": {"deterministic": False, "ttl": ttl, **cache}}


def test_a_result_within_its_ttl_is_a_fast_hit_until_the_commit_changes(repo):
    start_with(repo, lasting("1d"))
    miss = repo.graft("state", "query", "q").stdout

    assert fast_hit(repo, "state", "query", "q") == miss
    repo.commit()
    assert repo.data("q") == 2


def test_results_of_every_kind_expire_with_their_receipts(repo):
    start_with(
        repo,
        lasting("2s"),
        pinned=lasting(2),
        copied=lasting(2, inputs=["value.json"]),
        part=lasting(2),
        stable=TICKET,
        whole={"compose": ["part", "stable"]},
        unasked=lasting(2),
    )
    repo.query("copied")
    repo.commit()
    for args in [("unasked",), ("copied",), ("q",), ("pinned", "--commit", "HEAD~1"), ("whole",)]:
        repo.query(*args)
    copied = repo.runs("copied")  # 1, or 2 if a slow machine has let it expire already
    assert receipts()

    time.sleep(2.1)

    assert repo.data("whole") == {"part": 2, "stable": 1}
    assert repo.data("q") == 2
    assert repo.data("pinned", "--commit", "HEAD~1") == 2
    assert repo.data("copied") == copied + 1
    repo.graft("state", "query", "unasked", "--cached", status=3)
    assert "expired" in repo.graft("state", "query", "unasked", "-v").stderr


def test_a_ttl_of_zero_never_caches_nor_does_a_query_composed_of_it(repo):
    start_with(repo, lasting(0), whole={"compose": ["q"]})

    assert [repo.data("q"), repo.data("q")] == [1, 2]
    assert repo.entries() == []
    assert [repo.data("whole"), repo.data("whole")] == [{"q": 3}, {"q": 4}]


@pytest.mark.parametrize("ttl", ["soon", "-5", "true"])
def test_a_bad_duration_is_an_error_with_its_line(repo, ttl):
    repo.commit({"graft.yaml": f"state:\n  q:\n    run: echo 1\n    cache:\n      ttl: {ttl}\n"})

    assert "graft.yaml:5" in error_of(repo, "q")


def test_listed_variables_join_the_key_and_no_others(repo):
    run = COUNT + """printf '"%s"' "${FLAVOUR-unset}" """
    start_with(repo, {"run": run, "cache": {"env": ["FLAVOUR", "STEADY"]}})
    assert repo.data("q", env={"FLAVOUR": "a"}) == "a"

    fast_hit(repo, "state", "query", "q", env={"FLAVOUR": "a", "UNLISTED": "1"})
    assert repo.runs() == 1
    assert repo.data("q", env={"FLAVOUR": ""}) == ""
    assert repo.data("q") == "unset"
    assert repo.data("q", env={"FLAVOUR": "a"}) == "a"

    why = repo.graft("state", "query", "q", "-v", env={"FLAVOUR": "b"}).stderr.partition("miss:")[2]
    assert "FLAVOUR" in why
    assert "STEADY" not in why


def test_the_value_of_a_variable_is_neither_stored_nor_shown(repo):
    start_with(repo, {"run": READ, "cache": {"env": ["TOKEN"]}}, whole={"compose": ["q"]})
    first, second = {"TOKEN": "hush-first"}, {"TOKEN": "hush-second"}
    repo.query("whole", env=first)
    fast_hit(repo, "state", "query", "whole", env=first)
    repo.query("whole", env=second)
    assert repo.runs() == 2

    done = repo.graft("state", "query", "q", "-v", env=first)

    assert "hush" not in done.stdout + done.stderr
    stored = [path for path in (Path.home() / ".cache").rglob("*") if path.is_file()]
    assert {*receipts(), *repo.entries()} <= set(stored)
    assert [path for path in stored if b"hush" in path.read_bytes() + bytes(path)] == []


def test_todays_tool_joins_the_key_at_an_old_commit(repo):
    run = COUNT + 'sh "$GRAFT_ROOT/tool.sh"'
    old, _ = two_commits(repo, {"run": run, "cache": {"tools": ["tool.sh"]}})
    repo.write({"tool.sh": "echo 1$(cat value.json)"})
    assert repo.data("q", "--commit", old) == 11
    fast_hit(repo, "state", "query", "q", "--commit", old)

    repo.write({"tool.sh": "echo 2$(cat value.json)"})
    assert repo.data("q", "--commit", old) == 21

    repo.write({"tool.sh": "echo 3$(cat value.json)"})
    assert "tool.sh" in repo.graft("state", "query", "q", "--commit", old, "-v").stderr
    assert repo.runs() == 3


def test_a_missing_tool_is_named(repo):
    start_with(repo, {"run": READ, "cache": {"tools": ["absent.sh"]}})

    assert "absent.sh" in error_of(repo, "q")

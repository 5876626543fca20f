"""A command that fails: on some files, with some needs, or on everything."""

import pytest

from tests.per_file.tools import numbers, sweep
from tests.support import COUNT

MANY = {f"f{number:02}.n": "1" for number in range(40)}
both_ways = pytest.mark.parametrize("jobs", [1, 2])


def gaps(rows, name):
    """The rows, with None for an error that names a file."""
    return [None if isinstance(row, str) and name in row else row for row in rows]


@both_ways
def test_gaps_are_only_where_the_bad_file_is(repo, jobs):
    repo.define({"q": numbers()})
    repo.commit(MANY | {"f17.n": "bad"})
    repo.commit({"f17.n": "2"})
    repo.commit({"f17.n": "bad again"})
    repo.commit({"f17.n": None})
    assert gaps(sweep(repo, "-j", jobs), "f17.n") == [None, 41, None, 39]
    assert repo.runs() < 25
    assert gaps(sweep(repo, "-j", jobs), "f17.n") == [None, 41, None, 39]
    repo.commit({"new.n": "5"})
    assert gaps(sweep(repo, "-j", jobs), "f17.n") == [None, 41, None, 39, 44]


@both_ways
@pytest.mark.parametrize("empty_fails", ["", 'test -s "$1" || exit 2; '])
@pytest.mark.parametrize("contents", [["bad", "1"], ["1", "bad"], ["bad", "bad 2", "1", "bad 3"]])
def test_a_commit_may_hold_only_the_bad_file(repo, jobs, contents, empty_fails):
    repo.define({"q": numbers(empty_fails)})
    for content in contents:
        repo.commit({"a.n": content})
    for _ in range(2):
        assert gaps(sweep(repo, "-j", jobs), "a.n") == [1 if c == "1" else None for c in contents]


def test_a_good_file_among_many_bad_ones_gets_its_value(repo):
    repo.define({"q": numbers('test -s "$1" || exit 2; ', needs="conf")})
    bad = {f"f{number}.n": "bad" for number in range(9) if number != 2}
    repo.commit(bad | {"f2.n": "7", "conf": "old"})
    repo.commit(dict.fromkeys(bad))
    repo.commit({"conf": "new"})
    assert gaps(sweep(repo), "f0.n") == [None, 7, 7]


@both_ways
@pytest.mark.parametrize("broken", [0, 1, 2])
def test_bad_needs_make_gaps_only_where_they_are(repo, jobs, broken):
    repo.define({"q": numbers("sh ./check || exit; ", needs="check")})
    for at in range(3):
        repo.commit(MANY | {"check": "no-such-program" if at == broken else f"true {at}"})
    for _ in range(2):
        rows = gaps(sweep(repo, "-j", jobs), "with the `needs` of")
        assert rows == [None if at == broken else 40 for at in range(3)]
    assert repo.runs() < 25


@both_ways
@pytest.mark.parametrize(
    ("each", "cause", "most"),
    [
        ("exit 2", "exit status 2", 9),
        ('no-such-tool "$@"', "not found", 9),
        ("no-such-tool | cat; echo {}", "could not start", 9),
        ('cat "$@" "$@"; echo x', "invalid JSON", 9),
        ('grep -q . "$@" && exit 2; echo {}', "exit status 2", 21),
        ("sleep 60", "timed out", 3),
        ('grep -q . "$@" && sleep 60; echo {}', "timed out", 9),
    ],
)
def test_a_tool_that_fails_on_everything_is_one_quick_error(repo, jobs, each, cause, most):
    timeout = 0.3 if "sleep" in each else 60
    repo.define({"q": {"files": "*.n", "each": COUNT + each, "timeout": timeout}})
    for value in "123":
        repo.commit(dict.fromkeys(MANY, value) | {"__init__.n": ""})
    done = repo.graft("state", "history", "q", "-j", jobs, status=1)
    assert done.stderr.count("error:") == 1
    assert cause in done.stderr
    assert repo.runs() <= most * jobs + jobs  # each worker may have begun another batch


def test_a_file_that_hangs_the_tool(repo):
    repo.define({"q": numbers('grep -q slow "$@" && sleep 60; ', timeout=1)})
    repo.commit({"a.n": "1", "b.n": "slow"})
    repo.commit({"b.n": "2"})
    assert gaps(sweep(repo), "b.n: query 'q' timed out") == [None, 3]


def test_a_batch_that_fails_only_as_a_whole(repo):
    repo.define({"q": numbers("test $# -le 10 || exit 2; ")})
    repo.commit(MANY)
    assert repo.data("q") == 40


@pytest.mark.parametrize("others", [{}, MANY], ids=["alone", "among others"])
def test_query_and_check_name_the_file(repo, others):
    repo.define({"q": numbers()}, checks={"small": {"query": "q", "max": 100}})
    repo.commit(others | {"f17.n": "bad"})
    done = repo.graft("state", "query", "q", status=1)
    assert "f17.n" in done.stderr
    assert "cannot parse" in done.stderr
    done = repo.graft("state", "check", status=1)
    assert "f17.n" in done.stdout + done.stderr

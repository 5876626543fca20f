"""The search behind `bisect`, on made-up histories."""

import math

import pytest

from graft.cache.entry import Result
from graft.errors import AnswerIsNo, GraftError, NotCached, QueryFailed
from graft.git.commits import Commit
from graft.history.bisect import Goal, Search

ANY_CHANGE = Goal()


def search(values, goal=ANY_CHANGE, cached=()):
    """Return the candidates' positions and the positions that ran. "x" is a failing commit."""
    runs = []

    def measure(commit, cached_only):
        if (at := int(commit)) not in cached:
            if cached_only:
                return NotCached("")
            runs.append(at)
        return QueryFailed("broken") if values[at] == "x" else Result(None, values[at].encode())

    line = [Commit(str(at), 0, "", False) for at in range(len(values))]
    return [int(each.id) for each in Search("q", line, goal, measure).run().candidates], runs


def test_every_position_is_found_in_logarithmic_time():
    for size in range(2, 40):
        for turn in range(1, size):
            found, runs = search("0" * turn + "1" * (size - turn))
            assert found == [turn]
            assert len(set(runs)) == len(runs) <= 2 + math.ceil(math.log2(size))


@pytest.mark.parametrize(
    ("values", "goal", "expected"),
    [
        ("1235789", Goal(above=5), [4]),
        ("9875321", Goal(below=5), [4]),
        ("000xxx", Goal(fails=True), [3]),
        ("0x00x011", ANY_CHANGE, [6]),
        ("00xx11", ANY_CHANGE, [2, 3, 4]),
        ("xx001xx", ANY_CHANGE, [4]),
    ],
)
def test_goals_and_failing_commits(values, goal, expected):
    assert search(values, goal)[0] == expected


def test_cached_results_narrow_the_search_before_anything_runs():
    assert search("0" * 20 + "1" * 20, cached={0, 18, 20}) == ([20], [19])


@pytest.mark.parametrize(
    ("values", "goal", "error", "message"),
    [
        ("000", ANY_CHANGE, AnswerIsNo, "its two ends agree"),
        ("789", Goal(above=5), AnswerIsNo, "already at 0"),
        ("xxx", ANY_CHANGE, GraftError, "no commit gives a value: broken"),
        (["{}", "{}"], Goal(above=5), GraftError, "not a number"),
        (["{}", "{}"], Goal(jq=".absent"), GraftError, "selects nothing"),
    ],
)
def test_a_search_without_an_answer_says_why(values, goal, error, message):
    with pytest.raises(error, match=message) as raised:
        search(values, goal)
    assert type(raised.value) is error

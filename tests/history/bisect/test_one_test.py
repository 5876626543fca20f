"""The search for the commit that broke one test, on made-up histories."""

import random

import pytest

from graft.errors import AnswerIsNo, GraftError
from graft.history.bisect.goal import Goal
from tests.history.bisect.test_search import outcome, positions
from tests.history.results import cases
from tests.support import seeds

GOAL = Goal('.cases["m::t"]')
STATUSES = {"p": "passed", "f": "failed", "e": "error", "s": "skipped"}
RESULTS = {key: cases({"m::other": "passed", "m::t": each}) for key, each in STATUSES.items()} | {
    "-": cases({"m::other": "passed"}),
    "c": cases({"m": "error", "n::t": "passed"}),  # its module cannot be collected
    "C": cases({"n": "error"}),  # another cannot, which stops the run
    "x": "x",
}


def search(history):
    return outcome([RESULTS[each] for each in history], GOAL)


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ("--ppff", [4]),
        ("----ff", [4]),
        ("ssssff", [4]),
        ("pspsppefef", [6]),
        ("pp-----pff", [8]),
        ("-p-------ff", [2, 3, 4, 5, 6, 7, 8, 9]),
        ("ppcCff", [2, 3, 4]),
        ("--cCff", [2, 3, 4]),
        ("ppssff", [2, 3, 4]),
        ("ppff--", [2]),
        ("fesfpp", [4]),
    ],
)
def test_the_candidates(history, expected):
    assert positions(search(history)[0]) == expected


@pytest.mark.parametrize(
    ("history", "error", "message"),
    [
        ("--pspp", AnswerIsNo, "no commit in 2..5 where the test fails"),
        ("fefe", AnswerIsNo, "fails already at 0"),
        ("-sss", AnswerIsNo, "skipped or absent"),
        ("----", GraftError, "no test 'm::t'"),
        ("---C", GraftError, "no test 'm::t'"),
    ],
)
def test_a_search_without_an_answer_says_why(history, error, message):
    with pytest.raises(error, match=message) as raised:
        search(history)
    assert type(raised.value) is error


@pytest.mark.parametrize(
    ("jq", "test"),
    [
        (' .cases[ "a\\"]b" ] ', 'a"]b'),
        ('.cases."a::b"', "a::b"),
        (".cases.a", "a"),
        ('.cases["a"] // .cases["b"]', None),
        ('.cases["\\(1)"]', None),
    ],
)
def test_which_programs_pick_one_test(jq, test):
    assert Goal(jq).test == test


def test_a_long_range_takes_few_runs():
    found, runs = search("-" * 300 + "p" * 300 + "f" * 400)
    assert positions(found) == [600] and len(runs) <= 22
    found, runs = search("-" * 600 + "f" * 400)
    assert positions(found) == [600] and len(runs) <= 40
    assert found.untried_before == len(set(range(600)) - set(runs))


@pytest.mark.parametrize("seed", seeds(5))
def test_no_innocent_commit_is_blamed(seed):
    chance = random.Random(seed)
    for _ in range(200):
        added, culprit, end = sorted(chance.sample(range(1, 18), 3))
        history = [*"-" * added, *"p" * (culprit - added), *chance.choices("fe", k=end - culprit)]
        for _ in range(chance.randrange(4)):
            start, length = chance.randrange(end), chance.choice([1, 2, 5])
            for at in range(start, min(start + length, end - 1)):
                history[at] = history[at] if at == added else chance.choice("-scCx")
        found, _ = search(history)
        assert culprit in positions(found), history
        if history[culprit - 1] == "p" and history[culprit] in "fe":
            assert positions(found) == [culprit] or found.untried, history


@pytest.mark.parametrize("meant", ["m::t[a.b]", "pkg.m::t", "pkg.m::t[some long parameter]"])
def test_the_same_test_with_a_module_or_parameters_is_suggested_first(meant):
    with pytest.raises(GraftError) as raised:
        outcome([cases(dict.fromkeys(["m::u", "m::tt", meant], "passed"))] * 2, GOAL)
    assert f"Did you mean '{meant}'?" in raised.value.remedy

"""Limits on each key of an object of numbers."""

import json

import pytest

from tests.checks.results import cases, check, coverage, define, findings, verdicts


def test_each_key_is_held_to_the_limits_and_a_missing_one_is_zero(repo):
    define(repo, up={"max_increase": 1}, down={"max_decrease": "50%"}, top={"max": 10})
    repo.commit({"n": '{"a": 10, "b": 10, "gone": 4}'})
    repo.write({"n": '{"a": 12, "b": 5, "": 3}'})
    found = verdicts(repo, status=3)
    broken = {name: {b["group"]: b["by"] for b in found[name]["breaches"]} for name in found}
    assert broken == {"up": {"a": 1, "": 2}, "down": {"gone": 2}, "top": {"a": 2}}
    assert found["up"]["delta"] == {"a": 2, "b": -5, "": 3, "gone": -4}
    assert (found["top"]["value"], found["top"]["base"]) == ({"a": 12, "b": 5, "": 3}, None)
    assert "gone 0 4 -4 max_decrease 50% broken by 2" in " ".join(
        check(repo, status=3).stdout.split()
    )


def test_a_share_passes_over_a_new_key_and_says_so(repo):
    define(repo, size={"max_increase": "5%", "max": 100})
    repo.commit({"n": '{"a": 0}'})
    repo.write({"n": '{"a": 0, "fresh": 100}'})
    for format in ("table", "markdown", "json", "github"):
        assert "the base does not have: fresh" in check(repo, "--format", format).stdout
    repo.write({"n": '{"a": 1, "fresh": 101}'})
    breaches = verdicts(repo, status=3)["size"]["breaches"]
    assert [(b["group"], b["limit"]) for b in breaches] == [("a", "max_increase"), ("fresh", "max")]


def test_an_object_may_be_empty_on_one_side(repo):
    define(repo, rules={"max_increase": 0})
    repo.commit({"n": '{"E1": 1}'})
    repo.write({"n": "{}"})
    assert verdicts(repo)["rules"]["delta"] == {"E1": -1}


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("{}", "{}", "no keys"),
        ("1", '{"a": 1}', "a number on one side"),
        ('{"a": 1}', "1", "a number on one side"),
        ('{"a": 1}', '{"a": 1, "b": null}', "`value: .a`"),
        ('{"a": 1}', '{"a": true}', "not a number"),
        (findings(), findings(), "`value: .count`"),
        (cases(), cases(), "`value: .failed + .errors`"),
        (coverage({"a": "+"}), "1", "`value: .percent`"),
    ],
)
def test_what_is_not_an_object_of_numbers_never_passes(repo, old, new, said):
    define(repo, rules={"max_increase": 0})
    repo.commit({"n": old})
    repo.write({"n": new})
    assert said in check(repo, status=1).stderr


def test_many_broken_keys_are_cut_only_for_people(repo):
    define(repo, top={"max": 0})
    repo.commit({"n": json.dumps({f"k{at}": 1 for at in range(50)})})
    assert "and 30 more" in check(repo, status=3).stdout
    assert len(verdicts(repo, status=3)["top"]["breaches"]) == 50


def test_a_key_that_is_too_long_for_the_table_is_named_below_it(repo):
    define(repo, top={"max": 0})
    repo.commit({"n": json.dumps({"short": 1, (key := "deep/" * 11): 2})})
    text = check(repo, status=3, env={"COLUMNS": "80"}).stdout
    assert f"  {key}: max 0 broken by 2\n" in text and text.count("short") == 1
    assert max(map(len, text.splitlines())) <= 80

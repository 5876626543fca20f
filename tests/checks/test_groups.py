"""Checks with `by`."""

import json

import pytest

from tests.checks.results import cases, check, coverage, define, findings, source, verdicts


def broken(verdict):
    return [(each["group"], each["limit"], each["by"]) for each in verdict["breaches"]]


def per_file(repo, query, **limits):
    checks = {"c": {"query": "n", "by": "directory", **limits}}
    repo.define({"n": {"files": ["*.txt"], **query}}, checks=checks)


def test_each_group_is_held_on_its_own(repo):
    per_file(repo, {"count": "lines"}, max_increase="10%", max_decrease=15)
    repo.commit({"x/a.txt": "1\n" * 10, "y/a.txt": "1\n" * 20})
    repo.write({"x/a.txt": "1\n" * 12, "y/a.txt": None, "z/a.txt": "2\n" * 18})
    found = verdicts(repo, status=3)["c"]
    assert broken(found) == [("x", "max_increase", 1), ("y", "max_decrease", 5)]
    assert found["delta"] == {"x": 2, "y": -20, "z": 18}
    assert found["total"] == {"value": 30, "base": 30, "delta": 0}
    assert found["notes"] == ["max_increase 10% passes over what the base does not have: z."]
    for format in ("github", "gitlab"):
        shown = check(repo, "--format", format, status=3).stdout
        assert "x: max_increase 10" in shown and "(from 10 to 12)" in shown
    assert check(repo, status=3).stdout.splitlines()[3].split()[:4] == ["x", "12", "10", "+2"]
    assert "x | 12 | 10 | +2 |" in check(repo, "--format=markdown", status=3).stdout
    repo.git("add", "x")
    assert broken(verdicts(repo, "--staged", status=3)["c"]) == [("x", "max_increase", 1)]


def test_each_key_of_a_group_is_held_on_its_own(repo):
    per_file(repo, {"match": {"a": "a", "b": "b"}}, max=1)
    repo.commit({"x/a.txt": "a\na\nb\n", "y/a.txt": "b\n"})
    found = verdicts(repo, status=3)["c"]
    assert found["breaches"] == [
        {"limit": "max", "allowed": "1", "by": 1, "group": "x", "key": "a"}
    ]
    assert found["value"] == {"x": {"a": 2, "b": 1}, "y": {"a": 0, "b": 1}}
    assert "x: a " in check(repo, status=3).stdout


def test_a_group_without_a_number_is_named_but_a_mistyped_value_is_an_error(repo):
    limits = {"by": "directory", "min": 60}
    define(repo, c={"value": ".percent", **limits}, typo={"value": ".precent", **limits})
    repo.commit({"n": coverage({"x/a": "+-", "y/a": "++++", "z/a": ""})})
    found = verdicts(repo, status=1)
    assert broken(found["c"]) == [("x", "min", 10)] and "over z," in found["c"]["notes"][0]
    assert "missing" in found["typo"]["error"]


def test_no_findings_pass(repo):
    define(repo, c={"by": "file", "value": ".count", "max_increase": 0})
    repo.commit({"n": findings()})
    assert verdicts(repo)["c"]["value"] == {}


def test_findings_pair_across_groups_and_count_within_them(repo):
    define(repo, c={"by": "directory", "max_new": 1, "max": 2})
    text, old = source("a", "b", "c"), (1, "R", "old")
    repo.commit({"x/a": text, "w/b": source("d"), "n": findings(("x/a", *old))})
    new = [("w/b", 1, "S", "m"), ("y/a", 2, "S", "m"), ("y/a", 3, "S", "m")]
    repo.write({"x/a": None, "y/a": text, "n": findings(("y/a", *old), *new)})
    repo.git("add", "-A")
    for flags in ([], ["--staged"]):
        found = verdicts(repo, *flags, status=3)["c"]
        assert broken(found) == [("y", "max_new", 1), ("y", "max", 1)]
        assert [each["path"] for each in found["new"]] == ["y/a", "y/a", "w/b"]
    assert "y: max_new 1 broken by 1" in check(repo, "--format=github", status=3).stdout
    assert "max_new 1 broken by 1" in check(repo, status=3).stdout.splitlines()[2]
    repo.write({"n": findings(("y/a", *old), *new[:2])})
    assert verdicts(repo)["c"]["status"] == "pass"


def test_tests_have_no_groups(repo):
    define(repo, c={"by": "file", "max_new": 0})
    repo.commit({"n": cases(a="passed")})
    assert "cannot group" in verdicts(repo, status=1)["c"]["error"]


def test_each_groups_changed_lines_have_their_own_coverage(repo):
    define(repo, c={"by": "directory", "min_patch": 60, "min": 50})
    repo.commit({"z/a": source("z")})
    report = coverage({"x/a": "++++", "y/a": "+-", "z/a": "-"})
    repo.write({"x/a": source(*"abcd"), "y/a": source(*"ef"), "n": report})
    found = verdicts(repo, status=3)["c"]
    assert broken(found) == [("y", "min_patch", 10), ("z", "min", 50)]
    assert found["value"] == {"x": 100, "y": 50} and found["base"] is None
    assert found["overall"]["value"] == {"x": 100, "y": 50, "z": 0}
    rows = [line.split()[:2] for line in check(repo, status=3).stdout.splitlines()[2:5]]
    assert rows == [["y", "50"], ["overall", "71.4286"], ["z", "0"]]
    issues = json.loads(check(repo, "--format=gitlab", status=3).stdout)
    assert [each["description"] for each in issues] == [
        "c: z: min 50 broken by 50 (0)",
        "not covered",
    ]


@pytest.mark.parametrize(
    ("value", "is_sum"),
    [
        (".percent", False),
        ("100 - .percent", False),
        (".covered / .total", False),
        ("if .total > 0 then .covered / .total else 1 end", False),
        (".total - .covered", True),
        (".files | map(.total) | add", True),
    ],
)
def test_where_a_group_is_absent_a_sum_is_0_and_a_ratio_is_nothing(repo, value, is_sum):
    define(repo, c={"by": "directory", "value": value, "max_increase": 0, "max_decrease": 0})
    repo.commit({"n": coverage({"kept/a": "+-", "gone/a": "+-"})})
    repo.write({"n": coverage({"kept/a": "+-", "new/a": "+-"})})
    found = verdicts(repo, status=3 if is_sum else 0)["c"]
    absent = 0 if is_sum else None
    assert (found["value"]["gone"], found["base"]["new"]) == (absent, absent)
    assert {group for group, *_ in broken(found)} == ({"gone", "new"} if is_sum else set())


def test_a_new_groups_ratio_still_has_to_meet_absolute_limits(repo):
    limits = {"by": "directory", "min": 60, "max_decrease": 0}
    define(repo, keys={"value": "{percent}", **limits}, patch={"min_patch": 0, **limits})
    repo.commit({"gone/a": source("g"), "n": coverage({"gone/a": "+"})})
    repo.write({"gone/a": None, "new/a": source(*"ab"), "n": coverage({"new/a": "+-"})})
    for verdict in verdicts(repo, status=3).values():
        assert broken(verdict) == [("new", "min", 10)]


def test_a_querys_own_ratio_is_nothing_for_an_absent_group_in_diff_too(repo):
    per_file(repo, {"match": {"a": "a", "b": "b"}, "jq": ".a / .b"}, max_decrease=0)
    repo.commit({"x/a.txt": "ab\n", "y/a.txt": "ab\n"})
    repo.write({"y/a.txt": None})
    assert verdicts(repo)["c"]["delta"] == {"x": 0, "y": None}
    done = repo.graft("state", "diff", "n", "HEAD", "--by=directory", "--format=json")
    assert [(each["new"], each["delta"]) for each in json.loads(done.stdout)] == [(None, None)]

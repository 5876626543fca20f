"""`max_new`, for findings and for tests."""

import pytest

from tests.checks.results import cases, check, coverage, define, findings, source, verdicts


def test_fixing_one_finding_does_not_pay_for_adding_another(repo):
    define(repo, none={"max_new": 0}, one={"max_new": 1}, both={"max_new": 1, "max": 1})
    old = findings(("a.py", 1, "E1", "kept"), ("a.py", 2, "E2", "fixed"))
    repo.commit({"a.py": source(*"ab"), "n": old})
    new = findings(("a.py", 1, "E1", "kept"), ("b.py", 1, "E3", "added"))
    repo.write({"a.py": source("a"), "b.py": source("c"), "n": new})
    found = verdicts(repo, status=3)
    assert {name: [b["limit"] for b in found[name]["breaches"]] for name in found} == {
        "none": ["max_new"],
        "one": [],
        "both": ["max"],
    }
    verdict = found["none"]
    assert [verdict[key] for key in ("value", "base", "delta", "fixed")] == [2, 2, 0, 1]
    assert verdict["breaches"] == [{"limit": "max_new", "allowed": "0", "by": 1}]
    assert verdict["new"] == [
        {"path": "b.py", "line": 1, "column": None, "rule": "E3", "level": None, "message": "added"}
    ]
    assert repo.runs() == 2


def test_value_can_filter_the_findings(repo):
    define(repo, some={"value": '.findings |= map(select(.rule == "E1"))', "max_new": 0, "max": 0})
    repo.commit({"n": findings()})
    repo.write({"n": findings(("n", 1, "E2", "other"))})
    assert verdicts(repo)["some"]["value"] == 0


def test_a_test_is_new_if_it_fails_now_and_did_not_at_the_base(repo):
    define(repo, tests={"max_new": 0})
    was = dict.fromkeys(["still", "mended", "hidden", "removed"], "failed")
    repo.commit({"n": cases(**was, broke="passed", woke="skipped")})
    now = {"still": "error", "mended": "passed", "hidden": "skipped"}
    repo.write({"n": cases(**now, broke="failed", woke="error", added="failed")})
    verdict = verdicts(repo, status=3)["tests"]
    assert verdict["new"] == [
        {"id": "broke", "status": "failed"},
        {"id": "woke", "status": "error"},
        {"id": "added", "status": "failed"},
    ]
    assert [verdict[key] for key in ("value", "base", "fixed")] == [4, 4, 1]
    assert "  failed broke\n" in check(repo, status=3).stdout


@pytest.mark.parametrize(
    ("limits", "data", "said"),
    [
        ({}, "3", "not an object\nGive the query a `parse:`"),
        ({}, '{"count": 0}', "no array .findings"),
        ({}, '{"cases": {}}', "no whole number .tests"),
        ({}, coverage({"n": "+"}), "it is coverage\nUse min_patch"),
        ({}, cases(), "tests on one side and findings on the other"),
        ({"value": ".count"}, findings(), "Remove `value:`"),
        ({"min_patch": 1}, findings(), "a check of its own"),
    ],
)
def test_a_result_of_the_wrong_kind_is_an_error(repo, limits, data, said):
    define(repo, lint={"max_new": 0, **limits})
    repo.commit({"n": findings()})
    repo.write({"n": data})
    assert said in check(repo, status=1).stderr


@pytest.mark.parametrize(
    ("statuses", "note"),
    [({}, "There are no tests"), ({"a": "error"}, "No test passed"), ({"a": "passed"}, None)],
)
def test_a_run_in_which_no_test_passed_gets_a_note(repo, statuses, note):
    define(repo, tests={"max_new": 0})
    repo.commit({"n": cases(**statuses)})
    assert note in check(repo).stdout if note else "notes" not in verdicts(repo)["tests"]

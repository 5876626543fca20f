"""Tests that vanish, move or are skipped, and runs in which none ran."""

import pytest

from tests.checks.results import (
    cases,
    check,
    dashboard,
    define,
    findings,
    in_every_format,
    verdicts,
)


def passing(*ids):
    return dict.fromkeys(ids, "passed")


def test_vanished_and_skipped_tests_are_named_everywhere_and_pass_without_a_limit(repo):
    define(repo, new={"max_new": 0}, number={"value": ".failed", "max_increase": 0})
    repo.commit({"n": cases(kept="passed", refund="failed", slow="passed", dormant="skipped")})
    repo.write({"n": cases(kept="passed", slow="skipped", added="skipped")})
    for verdict in verdicts(repo).values():
        assert verdict["removed"] == [
            {"id": "refund", "status": "removed"},
            {"id": "slow", "status": "skipped"},
        ]
    for shown in (*in_every_format(repo, "new"), dashboard(repo)):
        assert "removed refund" in shown and "skipped slow" in shown


def test_max_removed_is_not_paid_for_by_added_tests(repo):
    define(repo, none={"max_removed": 0}, two={"max_removed": 2, "max_new": 0})
    repo.commit({"n": cases(**passing(*"abc"))})
    repo.write({"n": cases(**passing(*"axyz"), b="skipped")})
    found = verdicts(repo, status=3)
    assert found["none"]["breaches"] == [{"limit": "max_removed", "allowed": "0", "by": 2}]
    assert found["two"]["status"] == "pass"


def test_max_removed_failing_lets_only_passing_tests_go(repo):
    define(repo, c={"max_removed_failing": 0})
    repo.commit({"n": cases(**passing(*"ab"), x="failed", y="error", z="failed")})
    repo.write({"n": cases(**passing(*"axy"), z="failed")})
    assert verdicts(repo)["c"]["removed"] == [{"id": "b", "status": "removed"}]
    repo.write({"n": cases(**passing(*"az"), y="skipped")})
    found = verdicts(repo, status=3)["c"]
    assert found["breaches"] == [{"limit": "max_removed_failing", "allowed": "0", "by": 2}]
    assert [each["id"] for each in found["removed"]] == ["x", "y", "b"]
    assert "3 tests removed or skipped, 2 of them failing." in check(repo, status=3).stdout


def test_a_test_that_moves_keeps_its_past(repo):
    define(repo, c={"max_new": 0, "max_removed": 0})
    repo.commit({"n": cases(**passing("a::x", "a::y[p::q]"), **{"a::old": "failed"})})
    moved = {**passing("b::x", "b.Y::y[p::q]"), "b::old": "failed"}
    repo.write({"n": cases(**moved)})
    assert sorted(verdicts(repo)["c"]["moved"].values()) == sorted(moved)
    for shown in (*in_every_format(repo)[:3], dashboard(repo)):  # GitLab's has only problems
        assert "3 tests moved: a::old to b::old and 2 more." in shown
    repo.write({"n": cases(**moved | {"b::x": "failed", "b.Y::y[p::q]": "skipped"})})
    found = verdicts(repo, status=3)["c"]
    assert [each["id"] for each in found["new"] + found["removed"]] == ["b::x", "b.Y::y[p::q]"]


def test_a_failing_test_moves_to_its_failing_namesake(repo):
    define(repo, c={"max_new": 0})
    repo.commit({"n": cases(**{"c::t": "failed"})})
    repo.write({"n": cases(**{"a::c::t": "passed", "b::c::t": "failed"})})
    assert verdicts(repo)["c"]["moved"] == {"c::t": "b::c::t"}


def test_a_namesake_that_was_there_before_is_no_move(repo):
    define(repo, c={"max_removed": 0})
    repo.commit({"n": cases(**passing("a::x", "b::x"))})
    repo.write({"n": cases(**passing("b::x"))})
    assert verdicts(repo, status=3)["c"]["removed"] == [{"id": "a::x", "status": "removed"}]


@pytest.mark.parametrize(
    ("unloaded", "loaded"),
    [("pytest::tests.test_a", "tests.test_a.TestA::test_x"), ("a.ts::a.ts", "a.ts::adds")],
)
def test_mending_a_file_that_did_not_load_removes_nothing(repo, unloaded, loaded):
    define(repo, c={"max_removed": 0})
    repo.commit({"n": cases(**{unloaded: "error"})})
    repo.write({"n": cases(**passing(loaded))})
    assert verdicts(repo)["c"]["removed"] == []


@pytest.mark.parametrize("now", [{}, {"a": "skipped"}])
def test_it_is_an_error_under_any_limit_if_tests_ran_only_at_the_base(repo, now):
    define(
        repo,
        new={"max_new": 0},
        lax={"max_removed": 9},
        delta={"value": ".failed", "max_increase": 0},
        absolute={"value": ".failed", "max": 0},
    )
    repo.commit({"n": cases(a="passed")})
    repo.write({"n": cases(**now)})
    assert all("no tests ran" in each["error"] for each in verdicts(repo, status=1).values())
    repo.commit()
    verdicts(repo)


def test_max_removed_needs_tests(repo):
    define(repo, c={"max_removed": 0, "max_new": 0}, d={"max_removed": 0, "min_patch": 1})
    repo.commit({"n": findings()})
    said = check(repo, status=1).stderr
    assert "max_removed needs tests, which" in said and "a check of its own" in said


def test_a_stored_base_is_measured_again_before_max_removed_fails(repo, tmp_path):
    (suite := tmp_path / "suite").write_text(cases(**passing("a", "b")))
    repo.define({"n": "sh run"}, checks={"c": {"query": "n", "max_removed": 0}})
    repo.commit({"run": f"cat {suite}"})
    repo.graft("state", "diff", "n", "HEAD")
    suite.write_text(cases(a="passed"))
    repo.write({"other": ""})
    assert verdicts(repo)["c"]["removed"] == []

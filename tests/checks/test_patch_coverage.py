"""`min_patch`."""

import json

import pytest

from tests.checks.results import check, coverage, define, findings, source, verdicts


def test_added_lines_count_whether_committed_edited_untracked_or_renamed(repo):
    define(repo, patch={"min_patch": 50}, edge={"min_patch": 40})
    repo.commit({"a.py": source(*"abc"), "old.py": source(*"klmnopq"), "n": "not JSON"})
    repo.git("checkout", "-qb", "side")
    repo.commit({"a.py": source(*"aXbc")})
    repo.write({"a.py": source(*"aXbcY"), "new.py": source(*"UVW")})
    repo.write({"old.py": None, "moved.py": source(*"klmnopqZ")})
    repo.write({"n": coverage({"a.py": "-+--+", "new.py": "--.", "moved.py": "--------"})})
    found = verdicts(repo, status=3)
    assert [found["patch"][key] for key in ("value", "base", "delta")] == [40, None, None]
    missed = [(each["path"], each["line"]) for each in found["patch"]["missed"]]
    assert missed == [("moved.py", 8), ("new.py", 1), ("new.py", 2)]
    assert (found["patch"]["breaches"][0]["by"], found["edge"]["status"]) == (10, "pass")
    assert repo.runs() == 1
    listed = "2 of 5 changed lines covered.\n  moved.py:8 not covered\n  new.py:1-2 not covered\n"
    assert listed in check(repo, status=3).stdout


def test_a_change_of_no_measured_line_passes(repo):
    define(repo, patch={"min_patch": 100})
    repo.commit({"a.py": source(*"abc")})
    repo.write({"a.py": source(*"aX"), "README": "new\n", "n": coverage({"a.py": "-."})})
    verdict = verdicts(repo)["patch"]
    assert (verdict["value"], verdict["missed"]) == (None, [])


def test_other_limits_hold_for_all_lines(repo):
    define(repo, patch={"min_patch": 100, "min": 60, "max_decrease": 50})
    repo.commit({"a.py": source("a"), "n": coverage({"a.py": "+"})})
    repo.write({"a.py": source(*"ab"), "n": coverage({"a.py": "-+"})})
    verdict = verdicts(repo, status=3)["patch"]
    assert (verdict["value"], verdict["overall"]) == (100, {"value": 50, "base": 100, "delta": -50})
    assert verdict["breaches"] == [{"limit": "min", "allowed": "60", "by": 10}]
    table = " ".join(check(repo, status=3).stdout.split())
    assert "patch 100 min_patch 100 overall 50 100 -50 min 60 broken by 10" in table


def with_entry(**entry):
    files = {"src/a.py": {"covered": 1, "total": 2, **entry}}
    return json.dumps({"percent": 50, "covered": 1, "total": 2, "files": files})


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (coverage({}), "has no files"),
        (coverage({"/x/y.py": "+", "../z.py": "+", "": "+", "src": "+"}), "no path"),
        (coverage({"a.py": "-", "n": "+"}), "whether a.py in the coverage report is"),
        (with_entry(), "which lines"),
        (with_entry(covered_lines=[[1, 1]]), "which lines"),
        (with_entry(covered_lines=[], missed_lines=[]), "which lines"),
        (with_entry(covered_lines=[1], missed_lines=[2]), "which lines"),
        (with_entry(covered_lines=[[1, 1]], missed_lines=[[3, 2]]), "which lines"),
        (findings(), "it is findings"),
        ("80", "`parse:` of cobertura"),
    ],
)
def test_a_report_that_cannot_be_matched_with_the_patch_never_passes(repo, data, said):
    define(repo, patch={"min_patch": 1})
    repo.commit()
    repo.write({"src/a.py": source(*"ab"), "lib/a.py": source("c"), "n": data})
    assert said in check(repo, status=1).stderr


def test_a_range_is_never_spelled_out_beyond_the_patch(repo):
    define(repo, patch={"min_patch": 50})
    repo.commit()
    data = with_entry(covered_lines=[[-(10**15), 1]], missed_lines=[[1, 10**15]])
    repo.write({"src/a.py": source(*"ab"), "n": data})
    assert verdicts(repo)["patch"]["missed"] == [{"path": "src/a.py", "line": 2}]

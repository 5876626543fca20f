"""Commits that have no record, or no result that `--cached` may use."""

import json

import pytest

import graft
from tests.history.series import data, history, rows, series
from tests.history.test_kinds import bisect, words
from tests.support import COUNT


def recorded(repo, values, **others):
    """One commit for each value, with a record of the query `r` unless it is None."""
    repo.define({"r": {"source": "recorded", "unit": "s"}, **others})
    commits = [repo.commit({"n": str(at)}, f"step {at}") for at in range(len(values))]
    for commit, value in zip(commits, values, strict=True):
        if value is not None:
            repo.graft("state", "record", "r", "--commit", commit, input=str(value))
    return commits


ALIAS = {"n": {"compose": ["r"], "jq": ".r"}}


def test_a_commit_without_a_record_is_no_failure(repo):
    recorded(repo, [None, 5, None, 7], **ALIAS)
    found = rows(repo, "--strict")
    assert [row.get("data") for row in found] == [None, 5, None, 7]
    assert [row.get("unmeasured") for row in found] == [True, None, True, None]
    assert "no record of 'r'" in found[0]["error"]
    lines = words(history(repo))
    assert lines[1].endswith("step 0 ·") and lines[5] == "· 2 unmeasured commits"
    assert "| step 2 | unmeasured |" in history(repo, "--format=markdown").stdout
    api = graft.Project.open(repo.path).history("r")
    assert [(row.unmeasured, len(row)) for row in api[:2]] == [(True, 7), (False, 7)]


def test_no_part_runs_for_an_unmeasured_commit_and_no_failure_spreads(repo):
    part = {"run": COUNT + "echo 12", "cache": {"inputs": ["graft.yaml"]}}
    whole = {"compose": ["part", "r"], "jq": ".part / .r"}
    commits = recorded(repo, [None, 0, 3, None, 4], part=part, n=whole)
    history(repo, commits[0], status=3)
    assert repo.runs() == 0
    assert data(repo) == [None, None, 4, None, 3]
    assert repo.runs() == 1


@pytest.mark.parametrize("command", ["history", "bisect", "report"])
def test_without_any_record_the_answer_is_no(repo, command, tmp_path):
    recorded(repo, [None, None])
    rest = ["-o", tmp_path / "r.html"] if command == "report" else ["HEAD~..HEAD"]
    assert "graft state record r" in repo.graft("state", command, "r", *rest, status=3).stderr


def test_bisect_steps_over_unmeasured_commits(repo):
    commits = recorded(repo, [None, 1, None, None, 1, 2, None, 2, None, 9, None], **ALIAS)
    lines = words(bisect(repo, commits[0]))
    assert commits[5] in lines[1] and lines[-1] == "Stepped over 6 unmeasured commits."
    hidden = bisect(repo, commits[0], "--above", 5, status=3)
    assert hidden.stdout.startswith("Unmeasured commits hide where the value is above 5.")
    reply = json.loads(bisect(repo, commits[0], "--above", 5, "--json", status=3).stdout)
    assert (reply["candidates"], reply["unmeasured"]) == (commits[8:10], 6)
    assert "are unmeasured" in bisect(repo, commits[0], "--fails", status=3).stderr


def test_the_report_tells_unmeasured_from_failed_and_shows_the_unit(repo, tmp_path):
    recorded(repo, [None, 5], never={"source": "recorded"})
    said = repo.graft("state", "report", "-o", page := tmp_path / "r.html").stderr
    assert "'never' is not charted" in said and "graft state record never" in said
    text = page.read_text()
    assert "1 unmeasured commit" in text and "1 failed commit" not in text
    assert "5<small>s</small>" in text and '"unit":"s"' in text


def test_cached_says_when_it_passes_over_a_run_in_place(repo, tmp_path):
    series(repo, [1, 2])
    repo.query("n")
    page = tmp_path / "r.html"
    for command in (["history", "n"], ["report", "-o", page]):
        said = repo.graft("state", *command, "--cached", status=3).stderr
        assert "in place" in said and "without --cached" in said
    history(repo, "HEAD~")
    done = history(repo, "--cached")
    assert "in place" in done.stdout and "without --cached" in done.stderr
    assert rows(repo, "--cached")[1]["unmeasured"] is True
    repo.graft("state", "report", "-o", page, "--cached")
    assert "in place" in page.read_text().partition("<details>")[2].partition("</details>")[0]

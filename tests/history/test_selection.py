"""Which commits a history covers, through the Python API and the flags."""

import pytest

import graft
from tests.history.series import data, history, rows, series
from tests.support import Repo


def test_each_flag_selects_its_commits(repo):
    commits = series(repo, range(31))
    repo.git("tag", "v1", commits[2])
    repo.git("tag", "-am", "two", "v2", commits[5])
    repo.git("tag", "other", commits[7])
    expected = {
        "": list(range(1, 31)),
        "-n 2": [29, 30],
        "--all": list(range(31)),
        "v1": [0, 1, 2],
        "v1..v2": [3, 4, 5],
        "HEAD~2..": [29, 30],
        "--since 2026-01-29": [28, 29, 30],
        "--tags": [2, 5, 7],
        "--tags v*": [2, 5],
        "v1..HEAD --tags": [5, 7],
        "--every week": [3, 10, 17, 24, 30],
        "--every month": [30],
        "--sample 3": [0, 15, 30],
        "-n 5 --sample 3": [26, 28, 30],
    }
    assert {flags: data(repo, *flags.split()) for flags in expected} == expected
    assert repo.runs() == 31


def test_quarters_and_years(repo):
    repo.define({"n": "cat n"})
    for at, day in enumerate(
        ["2024-03-31", "2025-01-01", "2025-03-31", "2025-04-01", "2025-12-31"]
    ):
        repo.commit({"n": str(at)}, date=f"{day}T12:00:00Z")
    assert data(repo, "--every=quarter") == [0, 2, 3, 4]
    assert data(repo, "--every=year") == [0, 4]


def test_merged_commits_need_all_parents(repo):
    series(repo, [0])
    repo.git("checkout", "-qb", "side")
    repo.commit({"n": "1"}, "side")
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "merge", "side")
    assert [row["subject"] for row in rows(repo)] == ["step 0", "merge"]
    assert [row["subject"] for row in rows(repo, "--all-parents")] == ["step 0", "side", "merge"]


def test_bad_requests_are_refused_before_anything_runs(repo):
    series(repo, [1, 2])
    for flags, status, words in [
        ("HEAD..HEAD", 1, "no commits are selected"),
        ("nowhere..HEAD", 1, "nowhere"),
        ("--since soon", 1, "not a date"),
        ("--tags v*", 1, "no tag matches"),
        ("--jq .[", 1, "jq"),
        ("-n 0", 2, "-n"),
        ("--all -n 2", 2, "not allowed with"),
        ("-j 0", 2, "-j"),
    ]:
        done = history(repo, *flags.split(), status=status)
        assert words in done.stderr and done.stdout == ""
    assert repo.runs() == 0


def test_a_shallow_clone_says_that_it_ends_early(repo, tmp_path):
    series(repo, [1, 2, 3])
    repo.git("clone", "-q", "--depth=2", f"file://{repo.path}", tmp_path / "shallow")
    done = history(Repo(tmp_path / "shallow"), "--format=jsonl")
    assert len(done.stdout.splitlines()) == 2 and "git fetch --unshallow" in done.stderr


def test_the_api_gives_rows_and_gaps(repo):
    commits = series(repo, [1, "broken", 3])
    project = graft.Project.open(repo.path)
    found = project.history("n", jq=". * 2", jobs=2)
    assert [(row.commit, row.data) for row in found] == [*zip(commits, [2, None, 6], strict=True)]
    assert [bool(row.error) for row in found] == [False, True, False]
    assert [(row.data, row.cached) for row in project.history("n", n=1)] == [(3, True)]
    for bad in ({"n": 0}, {"jobs": 0}, {"every": "decade"}, {"range": "nowhere"}):
        with pytest.raises(graft.GraftError):
            project.history("n", **bad)


@pytest.mark.parametrize("arguments", ["history n -j2 HEAD~", "diff n HEAD~ --jq . HEAD"])
def test_flags_may_come_before_a_revision(repo, arguments):
    series(repo, [1, 2])
    repo.graft("state", *arguments.split())

"""`graft state bisect`."""

import json

import pytest

from tests.history.series import history, series


def bisect(repo, commits, *args, **options):
    return repo.graft("state", "bisect", "n", f"{commits[0]}..{commits[-1]}", *args, **options)


def found(repo, commits, *args, **options):
    return json.loads(bisect(repo, commits, "--json", *args, **options).stdout)


def test_each_goal_is_found_within_the_bound(repo):
    commits = series(repo, range(17))
    for flags, at in {"": 1, "--above 15": 16, "--jq=-. --below -6": 7}.items():
        repo.graft("state", "invalidate", "n")
        before = repo.runs()
        assert found(repo, commits, *flags.split())["commit"] == commits[at]
        assert repo.runs() - before <= 4 + 3


def test_cached_results_come_first(repo):
    commits = series(repo, [0, 0, 0, 0, 0, 1, 1, 1])
    history(repo, f"{commits[3]}..{commits[5]}")
    assert commits[5] in bisect(repo, commits).stdout
    assert repo.runs() == 3


def test_failing_commits_are_skipped_or_named_as_a_range(repo):
    commits = series(repo, [0, 0, "x", "x", 0, 1, "x", 2])
    assert found(repo, commits)["commit"] == commits[5]
    hidden = found(repo, commits, "--above", 1, status=3)
    assert (hidden["commit"], hidden["candidates"]) == (None, commits[6:])
    assert found(repo, commits[:4], "--fails")["commit"] == commits[2]


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("HEAD", 1, "not a range"),
        ("HEAD..HEAD", 1, "empty"),
        ("HEAD~..HEAD", 3, "ends agree"),
        ("HEAD~..HEAD --jq .a --above 0", 3, "already"),
        ("HEAD~..HEAD --jq .typo", 1, "selects nothing"),
        ("HEAD~..HEAD --jq .typo --below 80", 1, "selects nothing"),
        ("HEAD~..HEAD --above 1", 1, "not a number"),
    ],
)
def test_searches_without_an_answer(repo, arguments, status, words):
    series(repo, ['{"a": 1}'] * 2)
    assert words in repo.graft("state", "bisect", "n", *arguments.split(), status=status).stderr


def test_commits_that_do_not_descend_from_old_are_not_blamed(repo):
    [fork] = series(repo, [1])
    repo.commit({"docs": ""})
    repo.git("checkout", "-qb", "stable", fork)
    old = repo.commit({"n": "2"})
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "stable")
    culprit = repo.commit({"n": "3"})
    found = json.loads(repo.graft("state", "bisect", "n", f"{old}..HEAD", "--json").stdout)
    assert (found["commit"], found["old"], found["new"]) == (culprit, 2, 3)


def test_a_culprit_from_before_old_was_merged_in_is_found(repo):
    [fork] = series(repo, [1])
    culprit = repo.commit({"n": "2"})
    repo.git("checkout", "-qb", "stable", fork)
    old = repo.commit({"docs": ""})
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "stable")
    found = json.loads(repo.graft("state", "bisect", "n", f"{old}..HEAD", "--json").stdout)
    assert found["commit"] == culprit

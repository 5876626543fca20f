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


def test_further_crossings_in_known_results_are_named(repo):
    commits = series(repo, [0, 9, 0, 0, 9])
    assert found(repo, commits[2:], "--above", 5)["other_crossings"] == []
    history(repo)
    reply = found(repo, commits, "--above", 5)
    assert reply["commit"] == commits[1]
    assert [(each["commit"], each["new"], each["back"]) for each in reply["other_crossings"]] == [
        (commits[2], 0, True),
        (commits[4], 9, False),
    ]
    shown = bisect(repo, commits, "--above", 5).stdout
    assert "more than once" in shown and commits[4][:7] in shown
    assert commits[4][:7] in bisect(repo, commits[1:], "--above", 5, status=3).stderr


def test_fails_shows_why_the_old_end_fails(repo):
    commits = series(repo, [1, 2], run="echo no module $((6 * 7)) >&2; exit 7")
    message = bisect(repo, commits, "--fails", status=3).stderr
    assert all(part in message for part in ("already", "exit status 7", "no module 42"))


class TestAllParents:
    """The query counts the files in `f`."""

    @pytest.fixture(autouse=True)
    def start(self, repo):
        self.repo = repo
        repo.define({"n": "test ! -e broken && ls f | wc -l"})
        self.first = self.add("first")

    def add(self, name):
        return self.repo.commit({f"f/{name}": ""})

    def branch(self, name, *start):
        self.repo.git("checkout", "-qb", name, *start)
        return self.repo.commit({name: ""})

    def merge(self, *branches, into="main", files=None):
        self.repo.git("checkout", "-q", into)
        self.repo.git("merge", "-q", "--no-ff", "--no-commit", *branches)
        return self.repo.commit(files)

    def find(self, *args, old=None, **options):
        return found(self.repo, [old or self.first, "main"], "--all-parents", *args, **options)

    def test_nested_merges_are_followed(self):
        self.branch("outer")
        self.branch("inner")
        culprit = self.add("culprit")
        self.repo.commit()
        merges = [self.merge("inner", into="outer"), self.merge("outer")][::-1]
        assert found(self.repo, [self.first, "main"])["commit"] == merges[0]
        for goal in ([], ["--above", 1]):
            reply = self.find(*goal)
            assert [reply[key] for key in ("commit", "merges", "new")] == [culprit, merges, 2]
        shown = bisect(self.repo, [self.first, "main"], "--all-parents").stdout
        assert culprit in shown and merges[0][:7] in shown

    def test_each_branch_of_an_octopus_is_looked_at(self):
        self.branch("one")
        self.branch("two", "main")
        culprit = self.repo.commit({"broken": ""})
        self.merge("one", "two")
        assert self.find("--fails")["commit"] == culprit

    def test_the_merge_is_the_answer_if_the_branch_does_not_show_the_change(self):
        self.branch("topic")
        self.add("passing")
        self.repo.commit({"f/passing": None})
        history(self.repo)
        merge = self.merge("topic", files={"f/evil": ""})
        assert [self.find()[key] for key in ("commit", "merges")] == [merge, []]

    def test_what_a_branch_takes_from_the_main_line_is_not_its_doing(self):
        old = self.add("later")
        self.branch("topic", self.first)
        self.merge("main", into="topic")
        culprit = self.repo.commit({"f/first": None})
        self.merge("topic")
        for goal in ([], ["--below", 2]):
            assert self.find(*goal, old=old)["commit"] == culprit

    def test_ancestors_of_old_are_not_blamed(self):
        self.branch("topic")
        old = self.add("before")
        culprit = self.add("after")
        self.merge("topic")
        assert self.find(old=old)["commit"] == culprit

    def test_failing_commits_at_the_tip_leave_the_merge_a_candidate(self):
        self.branch("topic")
        tip = self.repo.commit({"broken": "", "f/new": ""})
        merge = self.merge("topic", files={"broken": None})
        assert self.find(status=3)["candidates"] == [tip, merge]

"""`--commit` means what `git rev-parse REF^{commit}` means."""

import pytest

from tests.git.probes import refusal, two_commits


def test_every_spelling_of_a_commit_reaches_one_result(repo):
    old = two_commits(repo)
    repo.git("tag", "-a", "-m", "release", "v1", old)
    repo.git("tag", "-a", "-m", "a tag of a tag", "outer", "v1")
    repo.git("update-ref", "refs/remotes/origin/größe", old)
    repo.git("pack-refs", "--all")

    for ref in ("outer", repo.git("rev-parse", "v1"), old[:7], "origin/größe", "@^", "main@{1}"):
        answer = repo.query("value", "--commit", ref)
        assert answer["metadata"]["commit_hash"] == repo.git("rev-parse", f"{ref}^{{commit}}")
        assert answer["data"] == 1
    assert repo.runs() == 1


@pytest.mark.parametrize("ref", ["HEAD^{tree}", "HEAD:value", "HEAD~1..HEAD", "HEAD~9"])
def test_what_is_not_one_commit_is_refused(repo, ref):
    two_commits(repo)

    assert ref.lower() in refusal(repo, "value", "--commit", ref)
    assert repo.runs() == 0

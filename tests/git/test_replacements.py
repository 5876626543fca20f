"""Replace refs give commits the parents that git shows. Those that change files are refused."""

import json

import pytest

from graft.git import commits
from graft.git.remote import bundle
from graft.git.repository import Repository
from tests.git.probes import refusal, two_commits
from tests.support import Repo


@pytest.fixture
def parts(repo):
    """The last commit of an old history, and the first of the two of HEAD's, which is unrelated."""
    two_commits(repo, depth="git rev-list --count HEAD")
    old = repo.git("rev-parse", "HEAD")
    repo.git("checkout", "-q", "--orphan", "new")
    first = repo.commit({"value": "3\n"}, "import")
    repo.commit({"value": "4\n"})
    return old, first


def walked(repository):
    return [each.id for each in commits.walk(repository, [repository.resolve("HEAD")])]


@pytest.mark.parametrize(
    "afterwards", ["status", "pack-refs --all", "commit-graph write --reachable"]
)
def test_history_is_the_one_that_git_shows(repo, parts, afterwards):
    old, first = parts
    repository = Repository.discover(str(repo.path))
    assert len(walked(repository)) == 2
    repo.git(*afterwards.split())
    repo.git("replace", "--graft", first, old)
    repo.git(*afterwards.split())

    assert walked(repository) == repo.git("rev-list", "HEAD").split()
    for spec in ("HEAD~2", "@^^^", f"{first[:8]}^", "new@{0}~3", "HEAD^{/import}^"):
        assert repository.resolve(spec) == repo.git("rev-parse", spec)
    assert commits.fork_point(repository, old, "HEAD") == old
    assert commits.apart(repository, "HEAD", old) == (2, 0)
    assert commits.parents(repository, first) == [old]
    assert commits.describe(repository, first).parent == old


def test_a_replacement_of_a_replacement_gives_its_message(repo, parts):
    old, first = parts
    between = repo.git("commit-tree", "-m", "between", f"{first}^{{tree}}")
    repo.git("replace", first, between)
    repo.git(
        "replace", between, repo.git("commit-tree", "-m", "last", "-p", old, f"{first}^{{tree}}")
    )

    found = commits.describe(Repository.discover(str(repo.path)), first)
    assert (found.id, found.subject, found.parent) == (first, "last", old)


def test_answers_follow_a_new_ref_and_the_switches(repo, parts):
    old, first = parts

    def value(**env):
        answers = [repo.data("value", "--commit", "HEAD^", env=env) for _ in range(2)]
        assert answers[0] == answers[1]  # the second call leaves a receipt, if the first did not
        return answers[0]

    assert value() == 3
    repo.git("replace", "--graft", "HEAD", old)
    assert value() == 2
    assert repo.data("depth", "--commit", "HEAD", "--allow-dirty") == 3
    rows = json.loads(repo.graft("state", "history", "value", "--all", "--format=json").stdout)
    assert first not in str(rows) and old in str(rows)
    assert value(GIT_NO_REPLACE_OBJECTS="1") == value(GIT_REPLACE_REF_BASE="refs/other/") == 3
    repo.git("config", "core.useReplaceRefs", "false")
    assert value() == 3


def test_a_bundle_has_the_same_history(repo, parts, tmp_path):
    repo.git("replace", "--graft", parts[1], parts[0])
    repository = Repository.discover(str(repo.path))
    copy = bundle.unpack(bundle.create(repository, [parts[1]]), str(tmp_path / "copy"))

    assert walked(copy) == Repo(copy.root).git("rev-list", "HEAD").split() == walked(repository)


@pytest.mark.parametrize("part", ["", "^{tree}", ":value"])
def test_replaced_files_are_refused_even_if_a_result_is_stored(repo, parts, part):
    old, first = parts
    assert repo.data("value", "--commit", first) == 3
    repo.git("replace", replaced := repo.git("rev-parse", first + part), old + part)

    said = refusal(repo, "value", "--commit", first)
    assert f"refs/replace/{replaced}" in said and "git replace -d" in said
    assert replaced in repo.graft("state", "history", "value", "--all", status=1).stderr
    assert repo.data("value", "--commit", first, env={"GIT_NO_REPLACE_OBJECTS": "1"}) == 3


def test_replacements_of_commits_that_are_not_asked_about_do_no_harm(repo, parts):
    repo.git("replace", parts[0], parts[1])
    repo.git("update-ref", f"refs/replace/{'1' * 40}", "HEAD")

    assert repo.data("value", "--commit", "HEAD^") == 3

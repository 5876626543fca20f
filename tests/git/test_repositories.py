"""The shapes that a repository can take, and those that libgit2 cannot read."""

import os
import re
import subprocess

import pytest

from graft.fastpath import dependencies
from graft.git.status.scan import Scanner
from graft.query.project import ProjectWatcher
from graft.system.reporter import Reporter
from tests.git.probes import clone, filed_under, linked_worktree, refusal, two_commits
from tests.support import COUNT, Repo


def test_commands_run_beside_graft_yaml_from_any_directory_below(repo):
    repo.write({"svc/graft.yaml": f"state:\n  value: '{COUNT}cat value'\n", "value": "0\n"})
    old = repo.commit({"svc/value": "1\n", "svc/deep/value": "-1\n"})
    repo.commit({"svc/value": "2\n"})

    assert repo.data("value", cwd="svc/deep") == 2
    assert repo.data("value", "--commit", old, cwd="svc/deep") == 1
    assert repo.data("value", "--commit", old, cwd="svc") == 1
    assert repo.runs() == 2


def test_a_linked_worktree_has_its_own_head_and_shares_results(repo, tmp_path):
    old = two_commits(repo)
    linked = linked_worktree(repo, tmp_path / "linked")
    new = linked.commit({"value": "3\n"})
    repo.write({"value": "99\n"})
    before = linked.snapshot()

    answer = linked.query("value")
    assert (answer["data"], answer["metadata"]["commit_hash"]) == (3, new)
    assert answer["metadata"]["dirty"] is False
    assert linked.data("value", "--commit", "HEAD~2") == 1
    assert [repo.data("value", "--commit", commit) for commit in (old, new)] == [1, 3]
    assert repo.runs() == 2
    assert linked.snapshot() == before


def test_a_git_directory_kept_elsewhere(tmp_path):
    repo = Repo.init(tmp_path / "app")
    repo.git("init", "-q", "--separate-git-dir", tmp_path / "store")
    old = two_commits(repo)
    before = repo.snapshot()

    assert (repo.data("value"), repo.data("value", "--commit", old)) == (2, 1)
    assert repo.snapshot() == before


@pytest.mark.parametrize("linked", [False, True], ids=["main", "linked"])
def test_a_shallow_clone_answers_as_far_as_it_reaches(repo, tmp_path, linked):
    two_commits(repo)
    repo.commit({"value": "3\n"})
    cut = clone(repo, tmp_path / "cut", "--depth=2")
    if linked:
        cut = linked_worktree(cut, tmp_path / "linked")
    before = cut.snapshot()

    assert (cut.data("value"), cut.data("value", "--commit", "HEAD~1")) == (3, 2)
    assert "shallow" in refusal(cut, "value", "--commit", "HEAD~2")
    assert cut.snapshot() == before


def test_a_bare_repository_answers_about_commits(repo, tmp_path):
    old = two_commits(repo)
    bare = clone(repo, tmp_path / "mirror.git", "--bare")
    config = ("--config", repo.path / "graft.yaml")
    refs, settings = bare.git("for-each-ref"), (bare.path / "config").read_bytes()

    assert bare.data("value", *config, "--commit", old) == 1
    assert bare.data("value", *config, "--commit", "HEAD") == 2
    assert bare.data("value", *config, "--commit", old) == 1
    assert bare.runs() == 2
    assert (bare.git("for-each-ref"), (bare.path / "config").read_bytes()) == (refs, settings)
    assert list(bare.path.rglob("graft-tmp*")) == []
    assert os.listdir(os.environ["TMPDIR"]) == []


def test_a_detached_head(repo):
    old = two_commits(repo)
    repo.git("checkout", "-q", old)
    before = repo.snapshot()

    assert (repo.data("value"), repo.data("value", "--commit", "main")) == (1, 2)
    assert filed_under(repo, old) == ["value"]
    assert repo.snapshot() == before


def test_a_sha256_repository_is_refused_by_name(tmp_path):
    repo = Repo(tmp_path / "app")
    Repo(tmp_path).git("init", "-q", "--object-format=sha256", repo.path)
    two_commits(repo)

    assert "sha256" in refusal(repo, "value").replace("-", "")


def test_a_reftable_repository_is_refused_with_the_way_to_convert_it(repo):
    two_commits(repo)
    # Only git 2.45 and later write this format, and the declaration alone stops libgit2.
    repo.git("config", "core.repositoryformatversion", "1")
    repo.git("config", "extensions.refstorage", "reftable")

    error = refusal(repo, "value")
    assert "reftable" in error
    assert "migrate" in error


@pytest.mark.parametrize(
    ("name", "value"), [("refStorage", "files"), ("partialClone", "origin"), ("novel", "yes")]
)
def test_an_extension_is_refused_by_name(repo, tmp_path, name, value):
    two_commits(repo)
    linked = linked_worktree(repo, tmp_path / "linked")
    repo.git("config", "core.repositoryformatversion", "1")
    repo.git("config", f"extensions.{name}", value)

    for each in (repo, linked):
        cause, remedy = refusal(each, "value").splitlines()
        assert f"extensions.{name.lower()}" in cause
        assert "`git " in remedy


def test_the_old_mark_of_a_partial_clone_can_be_replaced(repo):
    two_commits(repo)
    repo.git("config", "core.repositoryformatversion", "1")
    repo.git("config", "extensions.partialClone", "origin")

    follow_remedy(repo, refusal(repo, "value"))
    assert repo.data("value") == 2


def test_sha256_is_refused_even_where_libgit2_opens_the_repository(repo):
    two_commits(repo)
    repo.git("config", "extensions.objectFormat", "sha256")  # libgit2 ignores it in version 0

    assert "sha-256" in refusal(repo, "value")


@pytest.mark.parametrize("store", ["files", "reftable"])
def test_nothing_rests_on_a_ref_store_that_graft_cannot_watch(repo, tmp_path, monkeypatch, store):
    monkeypatch.setattr("graft.git.status.scan.WORTH_SAVING", 1)
    two_commits(repo)
    repo.git("config", "extensions.refStorage", store)  # in version 0, so that libgit2 opens it
    watcher = ProjectWatcher(str(repo.path), None, Reporter())
    project, watchable = watcher.current(), store == "files"

    assert (watcher.current() is project) == watchable
    with dependencies.recording() as needs:
        project.repository.resolve("HEAD")
    assert needs.cacheable == watchable
    Scanner().scan(project.repository)
    assert any(tmp_path.glob("home/.cache/graft/receipts/*")) == watchable


def follow_remedy(repo, message):
    subprocess.run(re.findall("`(.*?)`", message)[-1], shell=True, cwd=repo.path, check=True)


def four_commits(repo):
    checks = {"growth": {"query": "value", "max_increase": 9}}
    repo.define({"value": "cat in/value"}, checks=checks)
    return [repo.commit({"in/value": f"{number}\n"}) for number in range(4)]


def complaints(repo):
    """What each command that needs HEAD~2 says about it."""
    for command in (
        "query value --commit HEAD~2",
        "history value",
        "diff value HEAD~2",
        "bisect value HEAD~2..HEAD --above 1",
        "check --base HEAD~2",
    ):
        done = repo.graft("state", *command.split(), status=None)
        assert done.returncode == 1 or command == "history value"  # which goes on past a failure
        yield done.stderr


@pytest.mark.parametrize(("kind", "lacking"), [("blob:none", ":in/value"), ("tree:0", ":")])
def test_a_partial_clone_names_what_it_lacks_and_how_to_get_it(repo, tmp_path, kind, lacking):
    four_commits(repo)
    repo.git("config", "uploadpack.allowFilter", "true")
    thin = clone(repo, tmp_path / "thin", f"--filter={kind}")
    before = thin.snapshot()

    assert thin.data("value") == 3
    said = list(complaints(thin))
    assert all("partial clone" in each and "--refetch" in each for each in said), said
    assert repo.git("rev-parse", f"HEAD~2{lacking}") in said[0]
    assert thin.snapshot() == before
    follow_remedy(thin, said[0])
    assert thin.data("value", "--commit", "HEAD~2") == 1


@pytest.mark.parametrize("corrupt", [False, True], ids=["missing", "corrupt"])
@pytest.mark.parametrize("name", ["HEAD~2", "HEAD~2:", "HEAD~2:in/value"])
def test_a_damaged_object_gets_a_cause_and_a_remedy(repo, tmp_path, name, corrupt):
    commit, lost = four_commits(repo)[1], repo.git("rev-parse", name)
    repo.git("clone", "-q", "--no-hardlinks", ".", (copy := Repo(tmp_path / "copy")).path)
    (path := copy.path / ".git/objects" / lost[:2] / lost[2:]).unlink()
    if corrupt:
        path.write_text("garbage")

    for said in complaints(copy):
        assert commit[:7] in said or lost in said
        assert "git fsck" in said
    path.unlink(missing_ok=True)
    follow_remedy(copy, said)
    assert copy.data("value", "--commit", "HEAD~2") == 1


def test_a_commit_that_only_git_can_parse_is_named(repo):
    four_commits(repo)
    text = re.sub(r"> \d+", f"> {2**64 - 1}", repo.git("cat-file", "commit", "HEAD"))
    repo.write({".git/odd": text})
    odd = repo.git("hash-object", "-w", "-t", "commit", "--literally", ".git/odd")
    repo.git("update-ref", "HEAD", odd)
    assert odd in refusal(repo, "value")
    for number in (4, 5):
        repo.commit({"in/value": f"{number}\n"})

    assert f"parse commit {odd[:9]}" in refusal(repo, "value", "--commit", odd[:9])
    assert "unknown revision" in refusal(repo, "value", "--commit", "nonesuch~2")
    for said in complaints(repo):
        assert odd in said
    follow_remedy(repo, said)
    assert Repo(repo.path / "DIR").graft("state", "history", "value").stdout.count("change") == 2

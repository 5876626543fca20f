"""Submodules are filled from the local stores, and never pass for whole when they are not."""

import contextlib
import json
import shutil

import pytest

from graft.git.checkout import submodules
from graft.git.checkout.temporary import Worktrees
from graft.git.repository import Repository
from tests.git.probes import (
    clone,
    contents,
    filed_under,
    incomplete_answer,
    linked_worktree,
    listing,
    listing_by_git,
    two_commits,
)
from tests.support import Repo


@pytest.fixture
def old(repo, tmp_path):
    """A commit with `vendor/outer`, which holds `inner`. Both have moved on since."""
    inner, outer = Repo.init(tmp_path / "inner"), Repo.init(tmp_path / "outer")
    inner.commit({"part": "1\n"})
    outer.git("submodule", "add", "-q", inner.path, "inner")
    outer.commit({"part": "1\n"})
    repo.git("submodule", "add", "-q", "--name", "named-otherwise", outer.path, "vendor/outer")
    old = two_commits(repo)
    inner.commit({"part": "2\n"})
    outer.git("submodule", "update", "-q", "--remote")
    outer.commit({"part": "2\n"})
    repo.git("submodule", "update", "-q", "--remote")
    repo.commit()
    repo.git("submodule", "update", "-q", "--init", "--recursive")
    return old


def test_nested_submodules_come_out_at_their_old_commits(repo, old):
    repos = [repo, Repo(repo.path / "vendor/outer"), Repo(repo.path / "vendor/outer/inner")]
    before = [(each.snapshot(), listing(each.path)) for each in repos]

    assert repo.data("tree", "--commit", old) == listing_by_git(repo, old)
    assert filed_under(repo, old) == ["tree"]
    assert [(each.snapshot(), listing(each.path)) for each in repos] == before


def test_a_linked_worktree_borrows_the_main_checkouts_stores(repo, old, tmp_path):
    linked = linked_worktree(repo, tmp_path / "linked")

    assert linked.data("tree", "--commit", old) == listing_by_git(repo, old)


def test_a_submodule_removed_since_is_still_filled(repo, old):
    repo.git("rm", "-qf", "vendor/outer")
    repo.commit()

    assert repo.data("tree", "--commit", old) == listing_by_git(repo, old)


def test_each_change_inside_a_submodule_is_a_different_dirty_tree(repo, old):
    repo.git("config", "submodule.named-otherwise.ignore", "all")
    assert repo.query("tree")["metadata"]["dirty"] is False
    outer = Repo(repo.path / "vendor/outer")

    for change in (
        lambda: outer.write({"inner/part": "3\n"}),
        lambda: outer.write({"inner/part": "4\n"}),
        lambda: outer.write({"inner/part": "2\n", "untracked": "5\n"}),
        outer.commit,
    ):
        change()
        answer = repo.query("tree")
        assert answer["data"] == listing(repo.path)
        assert answer["metadata"]["dirty"] is True
    assert repo.data("tree", "--commit", "HEAD") == listing_by_git(repo, "HEAD")


def test_an_empty_submodule_is_incomplete_until_it_is_filled(repo, old, tmp_path):
    fresh = clone(repo, tmp_path / "fresh")
    head = fresh.git("rev-parse", "HEAD")

    assert incomplete_answer(fresh, "tree", head, cause="vendor/outer") == listing(fresh.path)
    incomplete_answer(fresh, "tree", old, "--commit", old, cause="vendor/outer", cached=True)

    fresh.git("submodule", "update", "-q", "--init", "--recursive")
    assert fresh.data("tree") == listing(repo.path)
    assert fresh.data("tree", "--commit", old) == listing_by_git(repo, old)


def test_a_store_that_lacks_the_commit_is_incomplete(repo, old):
    store = repo.path / ".git/modules/named-otherwise/modules/inner"
    first = Repo(repo.path / "vendor/outer/inner").git("rev-parse", "HEAD~1")
    shutil.move(store / "objects" / first[:2] / first[2:], repo.path.parent / "lost")
    before = repo.snapshot()

    incomplete_answer(repo, "tree", old, "--commit", old, cause="inner", cached=True)
    assert repo.snapshot() == before

    shutil.move(repo.path.parent / "lost", store / "objects" / first[:2] / first[2:])
    assert repo.data("tree", "--commit", old) == listing_by_git(repo, old)


def test_a_missing_commit_is_named_until_it_is_available(repo, old, tmp_path):
    path, store = "vendor/outer/inner", repo.path / ".git/modules/named-otherwise/modules/inner"
    first, second = Repo(repo.path / path).git("rev-parse", "HEAD~1", "HEAD").split()
    shutil.move(store / "objects" / first[:2] / first[2:], tmp_path / "lost")
    source = Repository(str(repo.path / ".git"))

    with contextlib.closing(Worktrees(source, str(tmp_path))) as worktrees:
        checkout = worktrees.check_out(old)
        assert (checkout.missing_submodules, list(checkout.incomplete)) == ({path: first}, [path])
        assert worktrees.check_out(repo.git("rev-parse", "HEAD")).missing_submodules == {}
    for _ in range(2):
        assert submodules.is_available(source, path, second)
        assert not submodules.is_available(source, path, first)
    shutil.move(tmp_path / "lost", store / "objects" / first[:2] / first[2:])
    assert submodules.is_available(source, path, first)


def test_a_submodule_becomes_available_when_it_is_cloned(repo, old, tmp_path):
    fresh, commit = clone(repo, tmp_path / "fresh"), repo.git("rev-parse", f"{old}:vendor/outer")
    source = Repository(str(fresh.path / ".git"))
    assert not submodules.is_available(source, "vendor/outer", commit)
    fresh.git("submodule", "update", "-q", "--init")
    assert submodules.is_available(source, "vendor/outer", commit)


def test_what_commands_do_to_submodules_stays_in_their_run(repo, old):
    setup = "git submodule update --init --recursive && git -C vendor/outer tag mine"
    repo.define({"part": {"setup": setup, "run": "cat vendor/outer/inner/part"}})
    repo.commit()
    before = contents(repo.path / ".git")

    done = repo.graft("state", "history", "part", "--json")

    assert [row.get("data") for row in json.loads(done.stdout)] == [1, 1, 2, 2]
    assert contents(repo.path / ".git") == before


def test_a_submodule_stored_under_another_name_is_still_found(repo, old):
    expected = listing_by_git(repo, old)
    repo.git("rm", "-qf", "vendor/outer")
    repo.commit()
    modules = repo.path / ".git/modules"
    (modules / "named-otherwise").rename(modules / "renamed")

    assert repo.data("tree", "--commit", old) == expected

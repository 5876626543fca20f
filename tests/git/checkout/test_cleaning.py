"""The manifest that finds what a command did to a worktree."""

import os
import shutil

import pygit2
import pytest

from graft.git.checkout.cleaning import Manifest, Unusable, wait_for_clock_tick

FILES = {"top": "1", "src/a": "1", "src/deep/b": "1", ".gitattributes": ""}


@pytest.fixture
def tree(repo):
    return pygit2.Repository(repo.path)[repo.commit(FILES)].tree


@pytest.fixture
def manifest(repo, tree, tmp_path):
    manifest = Manifest(str(repo.path), str(repo.path / ".git"), keep=["build/cache"])
    manifest.record(FILES, (), tree)
    wait_for_clock_tick(str(tmp_path))
    return manifest


def listing(repo):
    paths = (str(path.relative_to(repo.path)) for path in repo.path.rglob("*") if path.is_file())
    return {path for path in paths if not path.startswith(".git/")}


def test_an_untouched_worktree_has_nothing_to_clean(repo, manifest):
    assert manifest.clean(()) == set()
    assert listing(repo) == FILES.keys()


def test_added_files_go_and_kept_ones_stay(repo, manifest):
    repo.write(dict.fromkeys(["new", "src/deep/new", "src/n/.git/x", "build/x"], ""))
    repo.write({"build/cache/kept": ""})
    manifest.clean(())
    assert listing(repo) == {*FILES, "build/cache/kept"}


def test_an_edit_that_keeps_size_and_mtime_is_found(repo, manifest):
    before = os.stat(repo.path / "src/a")
    repo.write({"src/a": "2"})
    os.utime(repo.path / "src/a", ns=(before.st_atime_ns, before.st_mtime_ns))
    (repo.path / "top").chmod(0o755)
    assert manifest.clean(()) == {"src/a", "top"}


def test_a_link_in_a_directorys_place_is_removed_and_not_followed(repo, manifest, tmp_path):
    shutil.move(repo.path / "src", tmp_path / "outside")
    (tmp_path / "outside/precious").touch()
    (repo.path / "src").symlink_to(tmp_path / "outside")
    assert manifest.clean(()) == {"src/a", "src/deep/b"}
    assert not os.path.lexists(repo.path / "src")
    assert sorted(os.listdir(tmp_path / "outside")) == ["a", "deep", "precious"]


def test_removing_a_path_takes_the_directories_that_the_next_tree_lacks(repo, manifest):
    following = pygit2.Repository(repo.path)[repo.commit({"src/deep/b": None})].tree
    manifest.remove("src/deep/b", following)
    assert os.listdir(repo.path / "src") == ["a"]


def test_a_worktree_whose_head_was_moved_cannot_be_reused(repo, manifest):
    repo.git("switch", "-qc", "other")
    with pytest.raises(Unusable):
        manifest.clean(())

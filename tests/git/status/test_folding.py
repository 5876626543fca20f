"""Disks that ignore case or the composition of accents, as on macOS.

Where an exFAT image can be mounted, real git is the oracle. Elsewhere the disk is simulated: each
other spelling is a link that no directory listing shows.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest

from graft.git.repository import Repository
from graft.git.status.changes import ChangeKind, Folded
from graft.git.status.scan import Scanner
from tests.git.probes import filed_under
from tests.support import Repo, require

COMPOSED, DECOMPOSED = "caf\u00e9", "cafe\u0301"


@pytest.fixture
def respell(repo, monkeypatch):
    """Return a function that renames a path, and lets its old name still open it."""
    hidden, scandir = set(), os.scandir
    repo.git("config", "core.ignoreCase", "true")
    repo.git("config", "core.precomposeUnicode", "true")

    def listing(path):
        if not str(path).startswith(str(repo.path)):
            return scandir(path)
        return [item for item in scandir(path) if Path(item.path) not in hidden]

    def respell(old, new):
        old, new = repo.path / old, repo.path / new
        for name in os.listdir(old) if old.is_dir() and new.exists() else []:
            (old / name).rename(new / name)
        old.rmdir() if old.is_dir() and new.exists() else old.rename(new)
        old.symlink_to(new) if new.is_dir() else old.hardlink_to(new)
        hidden.add(old)

    monkeypatch.setattr(os, "scandir", listing)
    monkeypatch.setattr("graft.git.status.scan.WORTH_SAVING", 1)
    return respell


@pytest.fixture
def found(repo):
    """Return a function that gives the changed paths by kind, on which all ways to scan agree."""
    scanner = Scanner()

    def found():
        repository = Repository.discover(str(repo.path))
        scan = scanner.scan(repository)
        assert scan.error is None
        assert scan == Scanner().scan(repository) == scanner.scan(repository)
        return {kind.name: scan.paths(kind) for kind in ChangeKind if scan.paths(kind)}

    return found


@pytest.mark.parametrize(("old", "new"), [("Src", "src"), (COMPOSED, DECOMPOSED)])
def test_a_respelled_directory_is_no_edit_and_hides_none(repo, respell, found, old, new):
    repo.commit({f"{old}/in/a": "1", "other": ""})
    assert found() == {}
    respell(old, new)
    folded = {"UNVERIFIED": sorted([f"{old}/in/a", f"{new}/in/a"])}
    assert found() == folded

    repo.write({f"{new}/in/a": "2", f"{new}/fresh/b": ""})
    untracked = {"UNTRACKED": sorted([f"{old}/fresh/b", f"{new}/fresh/b"])}
    assert found() == folded | untracked | {"EDITED": [f"{old}/in/a"]}
    repo.write({f"{new}/in/a": None})
    assert found() == untracked | {"EDITED": [f"{old}/in/a"]}


@pytest.mark.parametrize(("old", "new"), [("README", "readme"), (COMPOSED, DECOMPOSED)])
def test_a_respelled_file_is_no_edit_and_hides_none(repo, respell, found, old, new):
    repo.commit({old: "1"})
    respell(old, new)
    assert found() == {"UNVERIFIED": sorted([old, new])}
    repo.write({new: "2"})
    assert found() == {"UNVERIFIED": sorted([old, new]), "EDITED": [old]}


def commit_both(repo, files):
    """Commit paths that differ only in case, as someone on Linux would."""
    repo.write(files)
    repo.git("-c", "core.ignoreCase=false", "add", "-A")
    repo.git("commit", "-qm", "both")


def test_two_directories_that_fold_to_one(repo, respell, found):
    commit_both(repo, {"Docs/a": "", "docs/b": ""})
    assert found() == {}
    respell("docs", "Docs")
    assert found() == {"UNVERIFIED": ["Docs/a", "Docs/b", "docs/a", "docs/b"]}


def test_two_files_that_fold_to_one_make_the_tree_incomplete(repo, respell, found):
    commit_both(repo, {"A": "1", "a": "2"})
    respell("a", "A")
    assert found() == {"MISSING": ["A", "a"]}
    repo.write({"A": "3"})
    assert found()["EDITED"] == ["A", "a"]


@pytest.mark.parametrize(("old", "new"), [("a", "A"), (COMPOSED, DECOMPOSED)])
def test_the_settings_hide_nothing_on_a_disk_that_does_not_fold(repo, respell, found, old, new):
    repo.commit({old: "1"})
    repo.write({new: "1"})
    assert found() == {"UNTRACKED": [new]}
    repo.write({old: None})
    assert found() == {"UNTRACKED": [new], "EDITED": [old]}


def test_a_staged_change_of_case_counts(repo, respell, found):
    repo.commit({"a": "1"})
    repo.git("mv", "a", "A")
    assert found() == {"STAGED": ["A", "a"]}


def test_ignore_rules_ignore_case_as_git_does(repo, respell, found):
    repo.commit({".gitignore": "*.LOG\n", "in/.gitignore": "!Keep.log\n"})
    repo.write({"in/keep.log": "", "in/other.log": "", "keep.log": ""})
    assert repo.git("status", "--porcelain") == "?? in/keep.log"
    assert found() == {"UNTRACKED": ["in/keep.log"]}


def test_any_write_to_a_respelled_file_shows_under_both_spellings(repo, respell):
    repo.commit({"Src/a": "1"})
    respell("Src", "src")
    repository = Repository.discover(str(repo.path))
    before = Scanner().scan(repository)
    repo.write({"src/a": "1"})
    moved = set(Scanner().scan(repository).changes) - set(before.changes)
    assert {(each.path, type(each.state)) for each in moved} == {
        ("Src/a", Folded),
        ("src/a", Folded),
    }


@pytest.fixture
def disk(tmp_path):
    """A directory on a disk that ignores case."""
    if os.getuid() != 0 or not os.path.exists("/dev/fuse"):
        pytest.skip("mounting needs root and FUSE")
    image, point = tmp_path / "image", tmp_path / "disk"
    point.mkdir()
    with open(image, "wb") as file:
        file.truncate(16 << 20)
    subprocess.run([require("mkfs.exfat"), image], check=True, capture_output=True)
    require("mount.exfat-fuse")
    if subprocess.run(["mount", "-t", "exfat-fuse", "-o", "loop", image, point]).returncode:
        pytest.skip("this machine allows no mounts")
    yield point
    subprocess.run(["umount", "--lazy", point], check=True)


def clone_to(disk, repo, files):
    repo.define({"files": "find [Dd]* -type f | sort | jq -Rn [inputs]"})
    commit = repo.commit(files)
    repo.git("clone", "-q", "--no-local", ".", disk / "app")
    return Repo(disk / "app"), commit


@pytest.mark.parametrize("renamed", [True, False])
def test_a_tree_that_git_calls_clean_is_answered_as_it_stands(disk, repo, renamed):
    require("jq")
    there, commit = clone_to(disk, repo, {"Docs/a": "", "Docs/b" if renamed else "docs/b": ""})
    if renamed:
        (there.path / "Docs").rename(there.path / "between")
        (there.path / "between").rename(there.path / "docs")
    assert there.git("status", "--porcelain") == ""

    done = there.graft("state", "query", "files")
    answer = json.loads(done.stdout)
    assert answer["data"] == (["docs/a", "docs/b"] if renamed else ["Docs/a", "Docs/b"])
    assert answer["metadata"]["dirty"] is False
    assert "spells paths otherwise" in done.stderr
    assert filed_under(there, commit) == []
    assert there.data("files", "--commit", "HEAD") == repo.git("ls-files", "?ocs/*").split()


def test_a_clone_that_lost_a_file_to_its_twin_is_incomplete(disk, repo):
    require("jq")
    there, commit = clone_to(disk, repo, {"Docs/a": "1", "Docs/A": "2"})

    done = there.graft("state", "query", "files")
    assert json.loads(done.stdout)["metadata"]["incomplete"] is True
    assert "Docs/A, Docs/a" in done.stderr
    assert filed_under(there, commit) == []

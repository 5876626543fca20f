"""A scan agrees with `git status`, and one that starts from the last agrees with a fresh one."""

import os
import random
import shutil

import pytest

from graft.git.repository import Repository
from graft.git.status.scan import Scanner
from tests.support import seeds

DIRECTORIES = ["", "a/", "a/b/", "c/", "new/", "new/deep/"]
FILES = ["x.py", "y.log", "z"]


def mutate(repo, chance):
    directory = chance.choice(DIRECTORIES)
    path = repo.path / (directory + chance.choice(FILES))
    action = chance.choice(["write"] * 4 + ["delete", "rmdir", "chmod", "link", "ignore", "git"])
    if action == "git":
        repo.git(*chance.choice([("add", "-A"), ("commit", "--allow-empty", "-qm", "x")]))
    elif action == "ignore":
        repo.write({f"{directory}.gitignore": chance.choice(["*.log\n", "!y.log\n", "b/\n", ""])})
    elif action == "rmdir" and directory:
        shutil.rmtree(repo.path / directory, ignore_errors=True)
    elif action == "chmod" and path.is_file() and not path.is_symlink():
        path.chmod(chance.choice([0o644, 0o755]))
    elif action in ("delete", "link"):
        path.unlink(missing_ok=True)
        if action == "link" and path.parent.exists():
            path.symlink_to("nowhere")
    elif not path.is_symlink():
        repo.write({str(path): chance.choice("12")})


@pytest.mark.parametrize("seed", seeds(3))
def test_random_changes(repo, seed, monkeypatch):
    monkeypatch.setattr("graft.git.status.scan.WORTH_SAVING", 3)
    repo.commit({directory + name: "1" for directory in DIRECTORIES[:4] for name in FILES})
    chance, scanner = random.Random(seed), Scanner()
    repository = Repository.discover(str(repo.path))
    for _ in range(50):
        mutate(repo, chance)
        scan = scanner.scan(repository)
        from_disk = Scanner().scan(repository)
        with monkeypatch.context() as patch:
            patch.setenv("GRAFT_NO_RECEIPT", "1")
            assert scan == from_disk == Scanner().scan(repository)
        status = repo.git("--no-optional-locks", "status", "-suall", "--no-renames").splitlines()
        assert {each.path for each in scan.changes} == {line.split()[1] for line in status}


@pytest.mark.parametrize("same_process", [True, False])
def test_a_later_scan_lists_only_the_directories_that_changed(repo, monkeypatch, same_process):
    monkeypatch.setattr("graft.git.status.scan.WORTH_SAVING", 100 if same_process else 3)
    repo.commit({"a/x": "", "a/b/x": "", "c/x": ""})
    scanner, repository = Scanner(), Repository.discover(str(repo.path))
    scanner.scan(repository)
    repo.write({"a/x": "edited"})
    scanner = scanner if same_process else Scanner()
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(path) or scandir(path))
    assert [change.path for change in scanner.scan(repository).changes] == ["a/x"]
    assert listed == [f"{repository.root}/a"]


def test_a_damaged_saved_scan_is_passed_over(repo, monkeypatch, tmp_path):
    monkeypatch.setattr("graft.git.status.scan.WORTH_SAVING", 1)
    repo.commit({"tracked": ""})
    repository = Repository.discover(str(repo.path))
    first = Scanner().scan(repository)
    (saved,) = (tmp_path / "home/.cache/graft/receipts").iterdir()
    saved.write_bytes(saved.read_bytes().replace(b"tracked", b"cracked"))
    assert Scanner().scan(repository) == first


def test_a_new_attribute_reaches_files_that_did_not_change(repo):
    repo.commit({"a/b/x": "text\n"})
    repo.git("config", "filter.upper.clean", "tr a-z A-Z")
    scanner, repository = Scanner(), Repository.discover(str(repo.path))
    repo.commit({".gitattributes": ""})
    repo.write({"a/b/x": "text\n"})
    assert scanner.scan(repository).changes == []
    repo.write({".gitattributes": "x filter=upper\n"})
    assert [each.path for each in scanner.scan(repository).changes] == [".gitattributes", "a/b/x"]


@pytest.mark.parametrize(
    "rules",
    [
        "a[[:space:]]b",
        "a*\n!a[[:space:]]b",
        "a[[:digit:]]b\nd/a[![:alpha:]]b\n![x]",
        "d[!a]a1b\na??b\n![x]",
        "#a\n\\!a\n d\nd/**/a?b  \n![x]",
        "d/\n!d/a[[:digit:]]b\na[[:no:]]b\na[b",
    ],
)
def test_brackets_in_ignore_rules(repo, rules):
    repo.commit({".gitignore": rules})
    names = ["a b", "a1b", "axb", "aéb", "a[b", "#a", "!a"]
    repo.write({directory + name: "" for directory in ("", "d/") for name in names})

    found = {each.path for each in Scanner().scan(Repository.discover(str(repo.path))).changes}
    assert found == set(repo.git("ls-files", "-zo", "--exclude-standard").split("\0")) - {""}

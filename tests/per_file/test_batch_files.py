"""A batch's files are those of `git worktree add`, or else errors."""

import os
import random

import pytest

from graft.git.checkout.writer import Writer
from graft.git.repository import Repository
from graft.per_file.measurers.each.versions import Version
from graft.query.file_queries import measurer_of
from graft.query.project import open_project
from tests.per_file.tools import checksums, checksums_on_disk
from tests.support import require, seeds

ATTRIBUTES = [
    [
        "text",
        "-text",
        "text=auto",
        "text=input",
        "text=odd",
        "crlf",
        "-crlf",
        "crlf=input",
        "binary",
    ],
    ["eol=lf", "eol=crlf"],
    ["ident"],
    ["working-tree-encoding=ISO-8859-1", "working-tree-encoding=UTF-8", "filter=unset"],
]
PIECES = [b"a\n"] * 6 + [b"x" * 130, b"$Id$", "é".encode()] * 2
PIECES += [b"\r\n", b"\r", b"\0", b"\x01", b"\x1a", b"\x1b", b"\xff", b"$", b"$Id", b"$Id: x $"]
SETTINGS = [{}, {"autocrlf": "true"}, {"eol": "crlf"}, {"autocrlf": "input", "eol": "crlf"}]


def write(repository, root, versions):
    files = {path: Version.parse(version).as_tree_file() for path, version in versions.items()}
    return Writer(repository).write(str(root), files)


def write_head(repo, root):
    repo.define({"q": {"each": "true"}})
    project = open_project(str(repo.path))
    step = measurer_of(project, project.config.query("q")).files(repo.git("rev-parse", "HEAD"))
    root.mkdir()
    return write(project.repository, root, step)


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
@pytest.mark.parametrize("seed", seeds(2))
def test_files_are_those_of_a_checkout(repo, tmp_path, seed, settings):
    rng = random.Random(seed)
    files = {f"f{n}": b"".join(rng.choices(PIECES, k=rng.randrange(7))) for n in range(400)}
    repo.write(files)
    (repo.path / "f0").chmod(0o755)
    repo.git("add", "-A")
    rules = [
        " ".join([name, *(rng.choice(kind) for kind in ATTRIBUTES if rng.random() < 0.45)])
        for name in files
    ]
    repo.write({"rules": "\n".join(rules)})
    blob = repo.git("hash-object", "-w", "rules")
    repo.git("update-index", "--add", "--cacheinfo", f"100644,{blob},.gitattributes")
    repo.git("update-ref", "HEAD", repo.git("commit-tree", "-m", "raw", repo.git("write-tree")))
    for name, value in settings.items():
        repo.git("config", f"core.{name}", value)
    repo.git("worktree", "add", "-q", "--detach", theirs := tmp_path / "theirs")
    errors = write_head(repo, ours := tmp_path / "ours")
    assert all("ident" in error.cause for error in errors.values())
    assert len(errors) < 60
    for rule, name in zip(rules, files, strict=True):
        if name not in errors:
            assert (ours / name).read_bytes() == (theirs / name).read_bytes(), (rule, files[name])
            assert (ours / name).stat().st_mode == (theirs / name).stat().st_mode


def test_nothing_is_written_outside_or_through_a_link(repo, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (root := tmp_path / "outside-not" / "root").mkdir(parents=True)
    repo.commit({"target": str(outside)})
    blob = repo.git("rev-parse", "HEAD:target")
    link, regular = f"{blob} 120000 - ", f"{blob} 100644 - "
    unsafe = ["../x", "a/.Git/config", "x" * 300]
    versions = {"d": link, "d/x": regular, **dict.fromkeys(unsafe, regular)}
    errors = write(Repository.discover(str(repo.path)), root, versions)
    assert errors.keys() == {"d", *unsafe}
    assert all(path in error.cause for path, error in errors.items())
    assert os.listdir(outside) == []
    assert os.listdir(root.parent) == ["root"]


@pytest.mark.parametrize("attribute", ["filter=upper", "working-tree-encoding=UTF-16"])
def test_a_file_that_only_git_can_write_is_an_error(repo, attribute):
    repo.define({"q": checksums(files="*.n")})
    repo.git("config", "filter.upper.smudge", "tr a-z A-Z")
    repo.commit({".gitattributes": f"b.n {attribute}", "a.n": "a", "b.n": "b".encode("utf-16")})
    done = repo.graft("state", "query", "q", "--commit", "HEAD", status=1)
    assert "cannot write b.n: graft cannot apply" in done.stderr
    assert "a.n" not in done.stderr


def test_lfs_files_have_their_content(repo):
    require("git-lfs")
    repo.git("lfs", "install", "--local")
    repo.define({"q": checksums(files="*.n")})
    repo.commit({".gitattributes": "*.n filter=lfs -text", "a.n": "large", "b.n": "larger"})
    assert repo.data("q") == checksums_on_disk(repo.path, ["a.n", "b.n"])
    repo.write({"a.n": "edited", "c.n": "untracked"})
    assert repo.data("q") == checksums_on_disk(repo.path, ["a.n", "b.n", "c.n"])
    (repo.path / ".git/lfs").rename(repo.path / ".git/gone")
    done = repo.graft("state", "query", "q", "--refresh", status=1)
    assert "cannot write b.n: its LFS object is missing" in done.stderr


@pytest.mark.parametrize(
    ("attribute", "autocrlf"),
    [
        ("", "true"),
        ("", "input"),
        ("text eol=crlf", "false"),
        ("ident", "false"),
        ("working-tree-encoding=ISO-8859-1", "false"),
    ],
)
def test_edited_and_untracked_files_have_the_bytes_on_the_disk(repo, attribute, autocrlf):
    repo.git("config", "core.autocrlf", autocrlf)
    repo.define({"q": checksums(files="*.n")})
    repo.commit({".gitattributes": f"*.n {attribute}", "a.n": "old\n"})
    repo.write(files := {"a.n": "é $Id$\n", "b.n": b"\xe9\r\n$Id: x $\n", "c.n": b"c\r\n"})
    (repo.path / "c.n").chmod(0o755)
    assert repo.data("q", "--verify") == checksums_on_disk(repo.path, files)

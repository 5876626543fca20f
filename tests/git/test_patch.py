"""Renames and hunks, against git's own."""

import random
import re

import pytest

from graft.git.patch import Hunk, Patch
from graft.git.repository import Repository
from tests.support import ROOT, seeds

TEXT = "".join(f"line {number}\n" for number in range(1, 21))


def last_patch(repo):
    ids = repo.git("rev-parse", "HEAD~", "HEAD").split()
    return Patch(Repository.discover(str(repo.path)), *ids)


def test_files_are_added_changed_renamed_or_deleted(repo):
    repo.commit({"same": "s\n", "edited": "1\n", "old": TEXT, "gone": "bye\n", "link": "l\n"})
    repo.write({"link": None})
    (repo.path / "link").symlink_to("same")
    repo.commit(
        {"edited": "2\n", "old": None, "d/néw": TEXT + "more\n", "gone": None, "add": "a\n"}
    )
    patch = last_patch(repo)
    assert patch.origins == {"edited": "edited", "d/néw": "old", "add": None, "link": "link"}
    assert patch.deleted == {"gone"}
    assert patch.hunks("d/néw") == [Hunk(range(21, 21), range(21, 22))]
    assert patch.hunks("add") == [Hunk(range(1, 1), range(1, 2))]
    assert patch.hunks("same") == patch.hunks("gone") == []
    assert (patch.old_text("gone"), patch.new_text("gone")) == (b"bye\n", None)


def test_an_empty_file_can_be_renamed(repo):
    repo.commit({"a/__init__.py": ""})
    repo.commit({"a/__init__.py": None, "b/__init__.py": ""})
    assert last_patch(repo).origins == {"b/__init__.py": "a/__init__.py"}


@pytest.mark.parametrize("path", ["d", "d/f/g", "module", "module/f", "/d/f", "../f", "", "d/f\0"])
def test_what_is_no_file_has_no_text(repo, path):
    commit = repo.commit({"d/f": "text\n"})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{commit},module")
    repo.git("commit", "-qm", "Add a submodule")
    patch = last_patch(repo)
    assert (patch.new_text(path), patch.hunks(path)) == (None, [])


def test_binary_files_and_undecodable_names_have_hunks(repo):
    repo.commit({"\udcff": b"\0\n\xff\r\n"})
    repo.commit({"\udcff": b"\0\n\xfe\r\n"})
    assert last_patch(repo).hunks("\udcff") == [Hunk(range(2, 3), range(2, 3))]


@pytest.mark.parametrize("seed", seeds(5))
def test_hunks_are_those_of_git_diff(repo, seed):
    chance = random.Random(seed)
    lines = (ROOT / "graft/git/repository.py").read_text().splitlines(keepends=True)
    repo.commit({"f.py": "".join(lines)})
    for _ in range(8):
        at, source = chance.randrange(len(lines)), chance.randrange(len(lines))
        lines[at : at + chance.randrange(4)] = lines[source : source + chance.randrange(4)]
    repo.commit({"f.py": "".join(lines)})
    headers = re.findall(r"^@@ -(\S+) \+(\S+) @@", repo.git("diff", "-U0", "HEAD~"), re.MULTILINE)

    def numbers(header):
        start, count = map(int, [*header.split(","), 1][:2])
        return range(start, start + count)

    assert last_patch(repo).hunks("f.py") == [tuple(map(numbers, each)) for each in headers]

"""Caches that trust a file's size and its time in whole seconds are not fooled by a sweep."""

import json
import os
import sys

import pytest

from graft.git.checkout.mtimes import Mtimes
from tests.support import Repo, require

PYTHON = f"{sys.executable} -S -c 'import v; print(v.V)'"
NUMBERS = list(range(10, 16))


def sweep(repo, run, keep=()):
    repo.define({"q": {"run": run, "keep": list(keep)}})
    rows = json.loads(repo.graft("state", "history", "q", "--json").stdout)
    return [row.get("data", row.get("error")) for row in rows]


@pytest.mark.parametrize(
    ("run", "keep"),
    [
        (PYTHON, ["__pycache__"]),
        (f"PYTHONPYCACHEPREFIX=~/pyc {PYTHON}", []),
        ("make -s >&2 && cat out", ["out"]),
        ("git diff-files --quiet && git diff-index --quiet HEAD && cut -c5- v.py", []),
    ],
    ids=["kept", "outside", "make", "git"],
)
def test_versions_of_one_size(repo, run, keep):
    require("make")
    for number in NUMBERS:
        repo.commit({"v.py": f"V = {number}\n", "Makefile": "out: v.py\n\tcut -c5- v.py > out\n"})
    assert sweep(repo, run, keep) == NUMBERS


def test_a_file_that_is_restored_after_a_command_edited_it(repo):
    for _ in NUMBERS:
        repo.commit({"v.py": "V = 10\n"})
    run = f"{PYTHON}; rm -r __pycache__; echo 'V = 99' > v.py; {PYTHON} >&2"
    assert sweep(repo, run, ["__pycache__"]) == [10] * len(NUMBERS)


def test_a_link_that_moves_between_files_of_one_size(repo):
    repo.write({f"{number}.py": f"V = {number}\n" for number in NUMBERS})
    for number in NUMBERS:
        (repo.path / "v.py").unlink(missing_ok=True)
        (repo.path / "v.py").symlink_to(f"{number}.py")
        repo.commit()
    assert sweep(repo, PYTHON, ["__pycache__"]) == NUMBERS


def test_a_file_in_a_submodule(repo, tmp_path):
    library = Repo.init(tmp_path / "library")
    versions = [library.commit({"v.py": f"V = {number}\n"}) for number in NUMBERS]
    repo.git("submodule", "add", "-q", library.path, "lib")
    for version in versions:
        repo.git("-C", "lib", "checkout", "-q", version)
        repo.commit()
    assert sweep(repo, f"cd lib; {PYTHON}", ["lib/__pycache__"]) == NUMBERS


def test_an_uncommitted_edit(repo):
    repo.define({"q": {"run": PYTHON, "keep": ["__pycache__"]}})
    repo.commit({"v.py": "V = 10\n"})
    repo.write({"v.py": "V = 11\n"})
    (change,) = json.loads(repo.graft("state", "diff", "q", "HEAD", "--format=json").stdout)
    assert (change["old"], change["new"]) == (10, 11)


def test_a_time_moves_only_as_far_as_it_must(tmp_path):
    mtimes, path = Mtimes(), tmp_path / "file"

    def second_given(text, second):
        path.write_text(text)
        os.utime(path, (second, second))
        mtimes.advance(str(path))
        return int(path.stat().st_mtime)

    versions = [("a", 5), ("bb", 5), ("c", 5), ("dd", 5), ("e", 5), ("f", 9)]
    assert [second_given(*version) for version in versions] == [5, 5, 6, 6, 7, 9]

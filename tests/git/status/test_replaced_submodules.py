"""Where files and a submodule change places, the working tree counts as it will once committed."""

import contextlib
import subprocess

import pytest

from graft.git.checkout import overlay
from graft.git.checkout.temporary import Worktrees
from graft.git.repository import Repository
from graft.git.status.scan import Scanner
from tests.support import Repo

VENDORED = "git rm -q lib; mkdir lib; echo 123 >lib/v.py"
CLONED = "git clone -q ../module"


@pytest.fixture
def repo(repo, tmp_path):
    Repo.init(tmp_path / "module").commit({"v.py": "1234567\n"})
    for path in ("lib", "one.py"):
        repo.git("submodule", "add", "-q", tmp_path / "module", path)
    repo.define({"size": {"files": "*.py", "count": "bytes"}})
    repo.commit({"src/v.py": "1\n", "two.py": "12\n"})
    return repo


def change(repo, script):
    subprocess.run(["sh", "-ec", script], cwd=repo.path, check=True, capture_output=True)


TO_FILES = [
    VENDORED,
    f"{VENDORED}; git add -A",
    "rm -rf one.py; echo 1234 >one.py",
    "rm -rf one.py; echo 1234 >one.py; git add -A",
    "git -C one.py commit --allow-empty -m on; git add -A; rm -rf one.py; echo 1234 >one.py",
    "git rm -q lib one.py; git mv src lib; git mv two.py one.py",
]
TO_SUBMODULES = [
    f"git rm -qr src; {CLONED} src; git add -A; echo edit >>src/v.py",
    f"git rm -qr src; {CLONED} src",
    f"rm two.py; {CLONED} two.py",
    f"rm two.py; {CLONED} two.py; git add -A",
    "git rm -qr src; git mv lib src",
]


@pytest.mark.parametrize("script", TO_FILES + TO_SUBMODULES)
def test_files_count_as_git_adds_them(repo, script):
    change(repo, script)
    found = repo.data("size")

    repo.commit()
    entries = map(str.split, repo.git("ls-tree", "-rl", "HEAD").splitlines())
    assert found == sum(int(e[3]) for e in entries if e[1] == "blob" and e[4].endswith(".py"))


def test_the_same_file_counts_only_while_it_is_in_no_other_repository(repo):
    change(repo, "git rm -qr src; git init -q src; git -C src commit --allow-empty -m first")
    change(repo, "git add src; echo 1234 >src/v.py")
    assert repo.data("size") == 3
    change(repo, "git rm -qf --cached src; rm -rf src/.git")
    assert repo.data("size") == 8


def test_changes_to_a_submodule_are_no_edits_of_files(repo):
    change(repo, "cd one.py; git commit --allow-empty -m on; echo 1 >new.py; git -C .. add -A")
    assert repo.query("size")["metadata"]["dirty"] is False


@pytest.mark.parametrize("script", TO_FILES)
def test_a_temporary_worktree_gets_the_files_and_the_index(repo, script):
    def seen(root):
        script = 'grep -r . --include="*.py" . | sort; git ls-files -s'
        return subprocess.check_output(["sh", "-c", script], cwd=root)

    before = seen(repo.path)
    change(repo, script)
    repository = Repository.discover(str(repo.path))
    scan = Scanner().scan(repository)

    with contextlib.closing(Worktrees(repository)) as worktrees:
        checkout = worktrees.check_out(scan.commit)
        assert overlay.apply(checkout, repository, scan.changes, scan.signatures) == {}
        assert seen(checkout.root) == seen(repo.path)
        assert seen(worktrees.check_out(scan.commit).root) == before

"""Queries that describe the tree they run in, and what real git makes of the same commit."""

import json
import subprocess
import tempfile
from pathlib import Path

from tests.support import COUNT, Repo

# Every file's checksum, every executable and every link's target, as a list of strings.
LISTING = r"""{
  find . -name .git -prune -o -type f -exec cksum {} +
  find . -name .git -prune -o -type f -perm -100 -print
  find . -name .git -prune -o -type l -print -exec readlink {} \;
} | LC_ALL=C sort | { printf '['; sed 's/.*/"&",/'; printf '""]'; }
"""
QUERIES = {"value": COUNT + "cat value", "tree": COUNT + LISTING}


def two_commits(repo, files=None, **queries):
    """Commit `value` as 1 along with `files`, then as 2. Returns the older commit."""
    repo.define({**QUERIES, **queries})
    old = repo.commit({"value": "1\n", **(files or {})})
    repo.commit({"value": "2\n"})
    return old


def listing(directory):
    return json.loads(subprocess.check_output(LISTING, shell=True, cwd=directory))


def contents(directory):
    """Everything below a directory, with each file's bytes."""
    return {path: path.is_file() and path.read_bytes() for path in Path(directory).rglob("*")}


def listing_by_git(repo, commit):
    """The listing of a fresh checkout made by git itself."""
    with tempfile.TemporaryDirectory() as scratch:
        repo.git("clone", "-q", "--no-checkout", ".", scratch)
        Repo(scratch).git("checkout", "-q", "--detach", commit)
        Repo(scratch).git("submodule", "update", "-q", "--init", "--recursive")
        return listing(scratch)


def clone(repo, path, *options):
    repo.git("clone", "-q", *options, repo.path.as_uri(), path)
    return Repo(path)


def linked_worktree(repo, path):
    repo.git("worktree", "add", "-q", "-b", Path(path).name, path)
    return Repo(path)


def filed_under(repo, commit):
    """The names of the queries that have a result filed under this commit."""
    return [path.parent.name for path in repo.entries() if path.match(f"state/*/{commit}.json")]


def incomplete_answer(repo, name, commit, *options, cause, cached=False):
    """The data of an answer that must be flagged and explained, and is seldom cached."""
    done = repo.graft("state", "query", name, *options)
    answer = json.loads(done.stdout)
    assert answer["metadata"].get("incomplete") is True
    assert "warning" in done.stderr
    assert cause.lower() in done.stderr.lower()
    assert (name in filed_under(repo, commit)) is cached
    return answer["data"]


def refusal(repo, *args, **options):
    """The error of a query that must fail, in lower case and without the repository's path."""
    before = repo.entries()
    done = repo.graft("state", "query", *args, status=1, **options)
    assert done.stdout == ""
    assert "graft: error: " in done.stderr
    assert repo.entries() == before
    return done.stderr.replace(str(repo.path), "").lower()

"""Clones of one origin share a GRAFT_CACHE_DIR."""

import json
import shutil

import pytest

from graft.git import origin
from graft.git.repository import Repository
from tests.support import COUNT, Repo

URL = "https://example.com/team/app"


@pytest.fixture
def clone(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("GRAFT_CACHE_DIR", str(tmp_path / "cache"))
    nested = "graft state query q --commit HEAD --cached --raw"
    repo.define({"q": COUNT + "echo 1", "lines": {"count": "lines"}, "nested": nested})
    repo.commit()

    def make(name, url=None):
        repo.git("clone", "-q", repo.path, tmp_path / name)
        made = Repo(tmp_path / name)
        made.git("remote", "set-url", "origin", url or repo.path)
        return made

    return make


def test_spellings_of_one_origin_are_one_and_others_are_not(repo):
    def identity(url):
        repo.git("config", "remote.origin.url", url)
        return origin.identity(Repository.discover(str(repo.path)))

    same = [URL, "https://job:p@ss@Example.com:443/team/app.git/", f"{URL}?token=1"]
    same += ["git@example.com:team/app.git", "ssh://git@example.com:22/team/app"]
    assert len(set(map(identity, same))) == 1
    assert len(set(map(identity, ["../x", f"file://{repo.path.parent}/x/.git"]))) == 1
    others = [URL, f"{URL}2", "https://example.org/team/app", "https://example.com:8/team/app"]
    others += ["a@example.com:app", "b@example.com:app", "/team/app", "/team/app.git"]
    assert len(set(map(identity, others))) == len(others)


def test_results_outlive_the_first_clone_and_no_credential_is_stored(clone, tmp_path):
    first = clone("one", "https://job:secret@example.com/team/app.git")
    for name in ("q", "lines"):
        first.graft("state", "history", name)
    shutil.rmtree(first.path)
    second = clone("two", "git@example.com:team/app")
    assert json.loads(second.graft("state", "prune", "--json").stdout)["results"] == 0
    second.graft("state", "history", "lines", "--cached")
    second.git("worktree", "add", "-q", tmp_path / "linked")
    assert Repo(tmp_path / "linked").data("q") == 1
    assert (second.data("nested", "--commit", "HEAD"), second.runs()) == (1, 1)
    for path in (tmp_path / "cache").rglob("*"):
        assert b"secret" not in (path.read_bytes() if path.is_file() else path.name.encode())


def test_a_receipt_notices_another_origin(clone):
    one = clone("one", URL)
    one.query("q")
    for _ in range(2):
        one.query("q", "--cached")
    one.git("remote", "set-url", "origin", f"{URL}2")
    one.graft("state", "query", "q", "--cached", status=3)


def test_the_default_cache_is_a_clones_own_and_is_found_when_moved(clone, tmp_path, monkeypatch):
    one, two = clone("one"), clone("two")
    monkeypatch.delenv("GRAFT_CACHE_DIR")
    assert (one.data("q"), two.data("q"), one.runs()) == (1, 1, 2)
    shutil.move(tmp_path / "home/.cache/graft", tmp_path / "moved")
    assert one.data("q", "--cached", env={"GRAFT_CACHE_DIR": str(tmp_path / "moved")}) == 1

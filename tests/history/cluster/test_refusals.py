"""What cannot run on a cluster is an error that says why."""

import socket

import pytest

from tests.history.cluster.sweeps import data, history, numbered, rows
from tests.support import Repo


def refusal(repo, address, **options):
    said = history(repo, "--scheduler", address, status=1, **options).stderr
    assert repo.entries() == []
    return said


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_a_submodule(repo, cluster, tmp_path):
    library = Repo.init(tmp_path / "library")
    library.commit()
    repo.git("submodule", "add", "-q", library.path, "vendor/library")
    numbered(repo, 1)
    assert "has the submodule library" in refusal(repo, cluster.address)


def test_lfs_only_in_the_commits_that_use_it(repo, cluster):
    repo.commit({"assets/.gitattributes": "*.bin filter=lfs -text\n", "assets/a.bin": "pointer"})
    repo.write({"assets/.gitattributes": None})
    numbered(repo, 1)
    assert "uses LFS" in refusal(repo, cluster.address)
    assert data(rows(repo, "-n1", "--scheduler", cluster.address)) == [0]


def test_a_tool_outside_the_checkout(repo, cluster):
    repo.write({"../tool": ""})
    numbered(repo, 1, cache={"tools": ["../tool"]})
    assert "../tool lies outside the checkout" in refusal(repo, cluster.address)


def test_a_closed_port(repo, closed_port):
    numbered(repo, 1)
    address = f"tcp://127.0.0.1:{closed_port}"
    assert f"cannot reach the scheduler at {address}" in refusal(repo, address)


@pytest.mark.parametrize("address", ["odd://127.0.0.1:{}", "tcp://127.0.0.1:port", ""])
def test_a_bad_address(repo, address, closed_port):
    numbered(repo, 1)
    assert "is not a scheduler's address" in refusal(repo, address.format(closed_port))


def test_a_worker_with_another_version(repo, cluster, tmp_path):
    Repo(tmp_path).write({"old/graft/__init__.py": '__version__ = "0.0.1"'})
    numbered(repo, 1)
    try:
        cluster.start_workers("old", PYTHONPATH=str(tmp_path / "old"))
        assert "has graft version 0.0.1" in refusal(repo, cluster.address)
    finally:
        cluster.kill("old")


def test_the_missing_extra(repo, tmp_path, closed_port):
    Repo(tmp_path).write({"bare/sitecustomize.py": "import sys; sys.modules['distributed'] = None"})
    numbered(repo, 1)
    said = refusal(repo, f"127.0.0.1:{closed_port}", env={"PYTHONPATH": str(tmp_path / "bare")})
    assert "graft-state[cluster]" in said


def test_a_query_that_composes_a_recorded_one(repo, cluster):
    repo.define({"r": {"source": "recorded"}, "n": {"compose": ["r"]}})
    repo.commit()
    repo.graft("state", "record", "r", input="1")
    sweep = "state", "history", "--scheduler", cluster.address
    assert "no records of 'r'" in repo.graft(*sweep, "n", status=1).stderr
    assert repo.graft(*sweep, "r").stdout.split()[-1] == "1"

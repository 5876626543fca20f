"""Every test gets a sealed HOME; most also take `repo`, a real repository made by real git."""

import os

import pytest
from hypothesis import settings

import graft.git  # noqa: F401 - it imports pygit2, even on a machine with no CA certificates
from tests import support
from tests.forks import forget_home
from tests.support import OUTER_ENVIRONMENT, START_UP_VARIABLES, Repo, sealed_environment

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "fresh: start graft afresh for each call, never as a fork")


def pytest_runtest_setup(item):
    fresh = item.get_closest_marker("fresh") or OUTER_ENVIRONMENT.get("GRAFT_TEST_FRESH")
    support.may_fork = not fresh


def pytest_sessionfinish():
    for server in support.fork_servers:
        server.close()


@pytest.fixture(autouse=True)
def sealed(tmp_path, monkeypatch):
    environment = sealed_environment(tmp_path) | START_UP_VARIABLES
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    forget_home()


@pytest.fixture
def repo(tmp_path):
    """A repository called `app`, on branch `main`, with no commits yet."""
    return Repo.init(tmp_path / "app")

"""Every test gets a sealed HOME; most also take `repo`, a real repository made by real git."""

import os

import pytest

from tests.support import Repo, sealed_environment


@pytest.fixture(autouse=True)
def sealed(tmp_path, monkeypatch):
    environment = sealed_environment(tmp_path)
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def repo(tmp_path):
    """A repository called `app`, on branch `main`, with no commits yet."""
    return Repo.init(tmp_path / "app")

import pytest

from tests.faults.world import World


@pytest.fixture
def world(tmp_path):
    return World.build(tmp_path / "app")

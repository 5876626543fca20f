import pytest

from tests.sharing.servers import over_http
from tests.sharing.team import Team


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path)


@pytest.fixture
def ann(team):
    return team.ann


@pytest.fixture
def web(team):
    with over_http(team.origin.path) as server:
        yield server

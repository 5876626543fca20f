import pytest

from tests.query.helpers import release


@pytest.fixture(autouse=True)
def nothing_stays_paused(sealed):
    yield
    release()

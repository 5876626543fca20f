import pytest


@pytest.fixture
def page(tmp_path):
    return tmp_path / "report.html"

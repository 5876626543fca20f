import pytest

from tests.history.cluster.processes import Cluster


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    """Shared, so a test leaves it with these two workers."""
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.start_scheduler()
        cluster.start_workers("one", "two", FLAVOUR="worker's", UNSET="worker's")
        yield cluster

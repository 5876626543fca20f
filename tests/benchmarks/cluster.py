"""A cold sweep of 160 commits with a command that waits one second, start-up included.

The cluster is already running, on loopback: a scheduler and 8 worker processes of one thread each.
"""

from tests.benchmarks.measure import Ratio
from tests.benchmarks.sweeps import cold
from tests.history.cluster.processes import Cluster

COMMITS, WORKERS = 160, 8


def ratios(lab):
    (repo,) = lab.repositories(250, commits=COMMITS)
    repo.define({"waits": "sleep 1; echo 1"})
    sweep = ("waits", "-n", str(COMMITS))
    with Cluster(lab.base / "cluster", lab.programs) as cluster:
        cluster.start_scheduler()
        cluster.start_workers(*(f"worker-{number}" for number in range(WORKERS)))
        many = cold(lab, repo, f"{WORKERS} workers", *sweep, "--scheduler", cluster.address)
        yield Ratio(many, cold(lab, repo, "`-j 1`", *sweep, "-j", "1"), at_most=1 / 6, rounds=1)

"""A cold per-file `count` with ten times the commits, and with ten times the files.

With --repo, the last 30,000 commits of that repository against its last 3,000, merged ones too.
"""

from tests.benchmarks.counting import whole
from tests.benchmarks.measure import Ratio
from tests.benchmarks.sweeps import cold


def ratios(lab):
    def sweep(label, repo, *selection):
        repo.define({"lines": {"count": "lines"}})
        return whole(cold(lab, repo, label, "lines", *selection, "-j", "2", "--format", "jsonl"))

    def generated(files, commits):
        label = f"{commits:,} commits of {files:,} files"
        return sweep(label, lab.generate(files, commits), "--all")

    if lab.given:
        repo = lab.clone(lab.given)
        sides = (
            sweep(f"{n:,} commits", repo, "--all-parents", "-n", str(n)) for n in (30000, 3000)
        )
        yield Ratio(*sides, at_most=10, rounds=3)
        return
    small = generated(5000, 3000)
    yield Ratio(generated(5000, 30000), small, at_most=10, rounds=3)
    yield Ratio(generated(50000, 3000), small, at_most=10, rounds=3)

"""From no graft.yaml and no cache to a dashboard of the whole history, and the same once more.

The git pipeline is `git log --first-parent -m --raw`, piped into `git cat-file --batch` for the
same blobs. Memory is the sum over all processes. Pass --repo for a real repository: the targets
are for git's own.
"""

import shutil

from tests.benchmarks.counting import pipeline, whole
from tests.benchmarks.measure import Ratio, Side

REPORT = "graft state report --all -o report.html"


def ratios(lab):
    for repo in lab.repositories(250, commits=2000):

        def forget(repo=repo):
            shutil.rmtree(lab.base / "home/.cache/graft", ignore_errors=True)
            for name in ("graft.yaml", "report.html"):
                (repo.path / name).unlink(missing_ok=True)

        commits = int(repo.git("rev-list", "--first-parent", "--count", "HEAD"))
        label = f"`init`, then `report --all`, {commits:,} commits, cold"
        cold = Side(label, ["/bin/sh", "-c", f"graft init && {REPORT}"], repo.path, before=forget)
        again = Side("`report --all` again", ["/bin/sh", "-c", REPORT], repo.path)
        for side, at_most in ((cold, 2), (again, 0.6)):
            target = at_most if commits > 20_000 else None
            yield Ratio(whole(side), pipeline(repo), at_most=target, megabytes=1000, rounds=3)

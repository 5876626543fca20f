"""From no graft.yaml and no cache to a dashboard of the whole history, in two commands.

Memory is that of the largest process. Pass --repo for a real repository: the target is Flask's.
"""

import shutil

from tests.benchmarks.measure import Ratio, Side

COMMANDS = "graft init && graft state report --all -o report.html"


def ratios(lab):
    for repo in lab.repositories(250, commits=2000):

        def forget(repo=repo):
            shutil.rmtree(lab.base / "home/.cache/graft", ignore_errors=True)
            for name in ("graft.yaml", "report.html"):
                (repo.path / name).unlink(missing_ok=True)

        commits = int(repo.git("rev-list", "--first-parent", "--count", "HEAD"))
        label = f"`init`, then `report --all`, {commits:,} commits, cold"
        both = Side(label, ["/bin/sh", "-c", COMMANDS], repo.path, before=forget)
        log = lab.git(repo, "log", "--first-parent", "-m", "--numstat")
        yield Ratio(both, log, at_most=4 if lab.given else None, rounds=7)

"""Cold sweeps of 300 commits with the command `echo 1`, start-up included.

The loop runs `git checkout -f`, `git clean -ffdx` and the command in one worktree, which it is
given ready-made. Pass --repo for a real repository.
"""

import shutil

from tests.benchmarks.measure import Ratio, Side

COMMITS = 300
LOOP = 'for c in "$@"; do git checkout -qf "$c" && git clean -qffdx && sh -c "echo 1" || exit; done'
BUSY = "awk 'BEGIN {for (i = 0; i < 5000000; i++) n += i; print 1}'"


def cold(lab, repo, label, *args):
    def forget():
        shutil.rmtree(lab.base / "home/.cache/graft", ignore_errors=True)

    return lab.graft(label, repo, "state", "history", *args, "--strict", before=forget)


def ratios(lab):
    for number, repo in enumerate(lab.repositories(250, 2000, commits=COMMITS)):
        repo.define({"trivial": "echo 1", "busy": BUSY})
        files = len(repo.git("ls-files").splitlines())
        commits = repo.git("rev-list", "--first-parent", f"-{COMMITS}", "HEAD").split()[::-1]
        worktree = lab.base / f"loop-{number}"
        repo.git("worktree", "add", "-q", "--detach", worktree, commits[0])

        def rewind(repo=repo, worktree=worktree, first=commits[0]):
            repo.git("-C", worktree, "checkout", "-qf", first)

        loop = Side("git loop", ["/bin/sh", "-c", LOOP, "sh", *commits], worktree, before=rewind)
        label = f"{len(commits)} commits, {files:,} files"
        sweep = cold(lab, repo, label, "trivial", "-n", str(COMMITS))
        yield Ratio(sweep, loop, at_most=1 / 1.5, rounds=3)
        if number == 0:
            two, one = (
                cold(lab, repo, f"CPU-bound, `-j {jobs}`", "busy", "-j", jobs) for jobs in "21"
            )
            yield Ratio(two, one, at_most=1 / 1.7, rounds=3)

"""ruff through `each`, against ruff on a whole checkout with `inputs`. Both are cold, with `-j 2`.

A repository of 1,000 files or more is swept over its last 300 commits, and a smaller one over
all. Pass --repo for a real repository.
"""

import shlex
import sys
from pathlib import Path

from tests.benchmarks.measure import Ratio
from tests.benchmarks.sweeps import cold

RUFF = (
    f"{shlex.quote(str(Path(sys.executable).parent / 'ruff'))} check --isolated --no-cache"
    " --select E,F,B,UP --output-format sarif"
)
FINDINGS = {"exit_codes": [0, 1], "parse": "sarif"}
QUERIES = {
    "each": {"each": f'{RUFF} "$@"', "files": "*.py", **FINDINGS},
    "whole": {"run": f"{RUFF} .", "cache": {"inputs": "*.py"}, **FINDINGS},
}


def ratios(lab):
    for repo in lab.repositories(2000, commits=300):
        repo.define(QUERIES)
        is_large = len(repo.git("ls-files").splitlines()) >= 1000
        selection, times = (("-n", "300"), 12) if is_large else (("--all",), 7)
        each, whole = (
            cold(lab, repo, f"`{name}`, `{' '.join(selection)}`", name, *selection, "-j", "2")
            for name in QUERIES
        )
        yield Ratio(each, whole, at_most=1 / times, rounds=3)

"""A miss in a large tree: some file is edited, then a query that does no work runs in place."""

import itertools
import random
from dataclasses import replace

from tests.benchmarks.measure import Ratio
from tests.support import COUNT

FILES, ROUNDS = 50_000, 15


def ratios(lab):
    (repo,) = lab.repositories(FILES)
    paths = repo.git("ls-files").splitlines()
    repo.define({"one": COUNT + "echo 1"})
    edits, chance = itertools.count(), random.Random(0)

    def edit():
        repo.write({chance.choice(paths): f"edit {next(edits)}\n"})

    label = f"Miss after one edit, {len(paths):,} files"
    miss = lab.graft(label, repo, "state", "query", "one", before=edit)
    yield Ratio(miss, lab.git(repo, "status"), at_most=8, rounds=ROUNDS)

    def edit_and_stage():
        edit()
        repo.git("add", "--update")

    staged = replace(miss, label=f"{label}, after `git add`", before=edit_and_stage)
    yield Ratio(staged, lab.git(repo, "status"), rounds=ROUNDS)
    assert repo.runs("one") == next(edits), f"{label}: some calls were hits"

"""A miss in a large tree: one file is edited, then a query that does no work runs in place."""

import itertools

from tests.benchmarks.measure import Ratio
from tests.support import COUNT

FILES, ROUNDS = 50_000, 15


def ratios(lab):
    (repo,) = lab.repositories(FILES)
    paths = repo.git("ls-files").splitlines()
    repo.define({"one": COUNT + "echo 1"})
    edits = itertools.count()

    def edit():
        repo.write({paths[len(paths) // 2]: f"edit {next(edits)}\n"})

    label = f"Miss after one edit, {len(paths):,} files"
    miss = lab.graft(label, repo, "state", "query", "one", before=edit)
    yield Ratio(miss, lab.git(repo, "status"), at_most=8, rounds=ROUNDS)
    assert repo.runs("one") == next(edits), f"{label}: some calls were hits"

"""Pull 5,000 results into a fresh clone, which runs no command; then push one more, alone."""

import json
import shutil
import subprocess

from tests.benchmarks.cached_history import COMMITS, swept
from tests.benchmarks.measure import Ratio, Side
from tests.support import Repo


def ratios(lab):
    repo, remote = swept(lab), Repo(lab.base / "shared.git")
    repo.git("clone", "-q", "--bare", "--no-local", ".", remote.path)
    repo.git("remote", "add", "origin", remote.path)
    runs = repo.runs()

    def graft(where, *args):
        argv = [lab.programs / "graft", "state", *args]
        return json.loads(subprocess.check_output(argv, cwd=where.path))

    assert graft(repo, "push", "--json") == {"pushed": COMMITS}
    clone, discarded = Repo(lab.base / "fresh"), []

    def clone_afresh():
        # Moved aside, since files are slow to create just after thousands were deleted.
        for cache in lab.base.glob("home/.cache/graft/*/fresh"):
            discarded.append(cache.rename(lab.base / f"discarded-{len(discarded)}"))
        shutil.rmtree(clone.path, ignore_errors=True)
        repo.git("clone", "-q", "--no-local", remote.path, clone.path)
        shutil.copy(repo.path / "graft.yaml", clone.path)

    history = ("history", "value", "-n", str(COMMITS))
    pull = [lab.programs / "graft", "state", "pull"]
    yield Ratio(
        Side(f"pull {COMMITS:,} results", pull, clone.path, before=clone_afresh),
        lab.graft("cached `history` of them", repo, "state", *history),
        at_most=5,
        rounds=5,
    )
    rows = graft(clone, *history, "--cached", "--format", "json")
    assert sum("data" in row for row in rows) == COMMITS, "results are missing"
    assert repo.runs() == runs, "the command ran"

    def blobs():
        kinds = remote.git("cat-file", "--batch-all-objects", "--unordered", "--batch-check")
        return kinds.count(" blob ")

    before, packs = blobs(), set(remote.path.glob("objects/pack/*.pack"))
    repo.commit()
    graft(repo, "history", "value", "-n", "1", "--format", "json")
    assert graft(repo, "push", "--json") == {"pushed": 1}
    new = set(remote.path.glob("objects/pack/*.pack")) - packs
    sent = sum(int.from_bytes(pack.read_bytes()[8:12], "big") for pack in new)
    assert (blobs() - before, sent) == (1, 6), "more than a result, four trees and a commit went"

"""Cache hits, help and completion. A first repeat is the call right after a miss."""

from dataclasses import replace

from tests.benchmarks.measure import Ratio
from tests.support import COUNT

SMALL, LARGE = 250, 50_000
QUERY = ("state", "query", "files")


def ratios(lab):
    for number, repo in enumerate(lab.repositories(SMALL, LARGE)):
        files = len(repo.git("ls-files").splitlines())
        repo.git("tag", "--force", "measured")
        repo.define({"files": COUNT + "git ls-files | wc -l"})
        repo.git("add", "--force", "graft.yaml")
        repo.commit()
        yield from working_tree(lab, repo, files)
        yield from commit(lab, repo, files)
        if number == 0:
            yield from startup(lab, repo)


def working_tree(lab, repo, files):
    hit = lab.graft(f"Hit, {files:,} files", repo, *QUERY)
    if files <= 2 * SMALL:
        yield from hit_and_first_repeat(lab, repo, Ratio(hit, lab.interpreter, at_most=1.3), 15)
        full = replace(hit, label=f"{hit.label}, full path", argv=without_receipts(hit.argv))
        yield Ratio(full, lab.interpreter, rounds=15)
    else:
        status = lab.git(repo, "status")
        ratio = Ratio(hit, status, at_most=1.3, megabytes=100, beyond=lab.interpreter, rounds=30)
        yield from hit_and_first_repeat(lab, repo, ratio, 5)


def commit(lab, repo, files):
    hit = lab.graft(f"`--commit` hit, {files:,} files", repo, *QUERY, "--commit", "measured")
    # At a large size each miss is a whole checkout, too slow to repeat.
    first_repeats = 15 if files <= 2 * SMALL else 0
    ratio = Ratio(hit, lab.interpreter, at_most=1.3)
    yield from hit_and_first_repeat(lab, repo, ratio, first_repeats)


def hit_and_first_repeat(lab, repo, ratio, first_repeats):
    hit = ratio.subject
    hit.seconds()
    runs = repo.runs()
    yield ratio
    assert repo.runs() == runs, f"{hit.label}: the command ran"

    def miss():
        lab.graft("invalidate", repo, "state", "invalidate", "files").seconds()
        hit.seconds()

    if first_repeats:
        first = replace(hit, label=f"{hit.label}, first repeat", before=miss)
        yield replace(ratio, subject=first, rounds=first_repeats)


def without_receipts(argv):
    return ["/usr/bin/env", "GRAFT_NO_RECEIPT=1", *argv]


def startup(lab, repo):
    for label, *args in [
        ("`graft --help`", "--help"),
        ("`graft state query --help`", "state", "query", "--help"),
        ("Tab on a query name", "__complete", "queries"),
    ]:
        yield Ratio(lab.graft(label, repo, *args), lab.interpreter, at_most=4)

"""`graft state history` over 5,000 cached commits and over 30, each with a value of its own."""

from tests.benchmarks.measure import Ratio
from tests.support import COUNT

COMMITS = 5000


def swept(lab):
    """A repository with a cached result of the query `value` at each commit."""
    repo = lab.generate(25, COMMITS)
    repo.define({"value": COUNT + 'printf \'{"n": %d}\' "0x${GRAFT_COMMIT%${GRAFT_COMMIT#????}}"'})
    lab.graft("sweep", repo, "state", "history", "value", "-n", str(COMMITS), "-j", "2").seconds()
    return repo


def ratios(lab):
    repo = swept(lab)
    runs = repo.runs()
    for format in ("table", "json"):
        asked = ("state", "history", "value", "--format", format, "-n")
        many, few = (
            lab.graft(f"{n:,} commits, {format}", repo, *asked, str(n)) for n in (COMMITS, 30)
        )
        yield Ratio(many, few, at_most=3, megabytes=150, rounds=10)
    assert repo.runs() == runs, "the command ran"

"""Hits on queries with `inputs`, `ttl` and `compose`, in a repository of 250 files."""

from tests.benchmarks.measure import Ratio
from tests.support import COUNT

FILES = COUNT + "git ls-files | wc -l"
QUERIES = {
    "inputs": {"run": FILES, "cache": {"inputs": ["**/*.py", "!docs/**"]}},
    "ttl": {"run": FILES, "cache": {"deterministic": False, "ttl": "1d"}},
    "plain": FILES,
    "compose": {"compose": ["inputs", "ttl", "plain"], "jq": "add"},
}


def ratios(lab):
    repo = lab.generate(250, commits=20)
    repo.define(QUERIES)
    repo.commit()
    for name in ("inputs", "ttl", "compose"):
        hit = lab.graft(f"Hit with `{name}`", repo, "state", "query", name)
        hit.seconds()
        runs = repo.runs()
        yield Ratio(hit, lab.interpreter, at_most=1.3)
        assert repo.runs() == runs, f"{hit.label}: a command ran"

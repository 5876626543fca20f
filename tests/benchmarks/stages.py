"""Hits in a repository of 250 files: with `inputs`, `ttl` and `compose`, and on a command that
names a program in a virtual environment of 200 packages, a variable and an ignored file.
"""

import os
import venv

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

    venv.create(environment := lab.base / "venv", symlinks=True)
    (site,) = environment.glob("lib/python*/site-packages")
    for number in range(200):
        (site / f"package{number}-1.0.dist-info").mkdir()
    (program := environment / "bin/lint").write_text(f"#!{environment}/bin/python\nprint(1)\n")
    program.chmod(0o755)
    os.environ.update(LIMIT="3", PATH=f"{os.environ['PATH']}{os.pathsep}{program.parent}")
    repo.define({"named": COUNT + 'lint --limit "$LIMIT" results.json'})
    repo.commit({".gitignore": "results.json\n", "results.json": "1"})
    hit = lab.graft("Hit with a program, a variable and a file", repo, "state", "query", "named")
    hit.seconds()
    runs = repo.runs()
    yield Ratio(hit, lab.interpreter, at_most=1.15)
    assert repo.runs() == runs, f"{hit.label}: a command ran"

"""Tell a fast hit from the full path, by the modules that a run loads."""

import subprocess
import sys
from pathlib import Path

from tests.support import GRAFT

FAST_PATH = {"graft", "graft.__main__", "graft.fastpath"}


def imported(stderr):
    lines = [line for line in stderr.splitlines() if line.startswith("import time:")]
    return {line.rpartition("|")[2].strip() for line in lines}


def loaded(repo, *args, env=None, besides="pass", **options):
    """A run's stdout, and the modules it loads that Python, the launcher and `besides` do not."""
    env = {**(env or {}), "PYTHONPROFILEIMPORTTIME": "1"}
    launcher = "import re" if "import re\n" in Path(GRAFT).read_text() else "pass"
    baseline = f"{launcher}; {besides}"
    bare = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", baseline], capture_output=True, text=True
    )
    done = repo.graft(*args, env=env, **options)
    return done.stdout, imported(done.stderr) - imported(bare.stderr) - {*sys.builtin_module_names}


def fast_hit(repo, *args, **options):
    stdout, modules = loaded(repo, *args, **options)
    assert modules == FAST_PATH
    return stdout


def receipts():
    cache = Path.home() / ".cache/graft"
    found = [path for path in cache.rglob("*") if path.is_file()]
    found = [path for path in found if "receipt" in str(path.relative_to(cache))]
    assert found
    return found

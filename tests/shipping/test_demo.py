"""`make demo` ends with this repository's own dashboard."""

import shutil
import subprocess
import tomllib
from pathlib import Path

from tests.support import GRAFT, ROOT, Repo, require


def test_the_demo_works_in_a_shallow_clone_and_leaves_it_clean(repo, tmp_path):
    repo.commit({"graft/cli/main.py": "pass\n", "tests/cli/test_a.py": "def test_a(): pass\n"})
    for name in ("Makefile", "graft.yaml", "pyproject.toml", ".gitignore"):
        shutil.copy(ROOT / name, repo.path)
    repo.commit()
    clone = Repo(tmp_path / "clone")
    repo.git("clone", "-q", "--depth", "1", repo.path.as_uri(), clone.path)
    make = [require("make"), "demo", "READY=", f"BIN={Path(GRAFT).parent}"]
    done = subprocess.run(make, cwd=clone.path, capture_output=True, text=True)
    assert done.returncode == 0 and "error" not in done.stderr, done.stderr
    page = clone.path / "build/report.html"
    assert str(page) in done.stdout.splitlines()[-1] and "suppressions" in page.read_text()
    assert clone.git("status", "--porcelain") == ""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert clone.data("dependencies") == len(project["dependencies"])

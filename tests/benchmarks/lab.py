"""What benchmarks work with: an installed graft, a sealed HOME, and repositories."""

import itertools
import os
import platform
import random
import shutil
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

from tests.benchmarks.measure import Side
from tests.support import ROOT, Repo, sealed_environment

VENV = ROOT / "build/bench-venv"


def output(*argv):
    return subprocess.check_output(argv, text=True).strip()


def install():
    """Install today's wheel by a current pip, whose launcher does not import `re`."""
    python = VENV / "bin/python"
    pip = (python, "-m", "pip", "--quiet", "--disable-pip-version-check")
    print(f"Installing graft in {VENV}", file=sys.stderr)
    if not (VENV / "bin/graft").exists():
        venv.create(VENV, clear=True, symlinks=True, with_pip=True)
        output(*pip, "install", "--upgrade", "pip")
        # Its .pth file runs at every start, which would flatter each ratio to the interpreter.
        if any(VENV.glob("lib/*/site-packages/setuptools")):
            output(*pip, "uninstall", "--yes", "setuptools")
    with tempfile.TemporaryDirectory() as scratch:
        output(*pip, "wheel", "--no-deps", "--wheel-dir", scratch, ROOT)
        (wheel,) = Path(scratch).glob("*.whl")
        output(*pip, "install", "--force-reinstall", "--no-deps", wheel)
        output(*pip, "install", f"{wheel}[cluster,report]")
    return python.parent


def describe_machine(programs):
    if sys.platform == "darwin":
        processor = output("sysctl", "-n", "machdep.cpu.brand_string")
    else:
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        models = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
        processor = next(models, platform.machine())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    versions = [
        output(programs / "graft", "--version"),
        output(programs / "python", "--version"),
        output(programs / "python", "-m", "pip", "--version").partition(" from ")[0],
        output("git", "--version").replace(" version", ""),
    ]
    return (
        f"- {processor}, {os.cpu_count()} cores, {memory:.0f} GiB, load {os.getloadavg()[0]:.2f}\n"
        f"- {platform.system()} {platform.release()}; {', '.join(versions)}"
    )


class Lab:
    """Seals this process's environment, so that all it starts works under `base`."""

    def __init__(self, base, programs, given=None):
        self.base, self.programs = base, programs
        self.given = given and given.resolve()
        self.interpreter = Side("`python -c pass`", [programs / "python", "-c", "pass"])
        self._numbers = itertools.count()
        environment = sealed_environment(base)
        environment["PATH"] = f"{programs}{os.pathsep}{os.environ['PATH']}"
        os.environ.clear()
        os.environ.update(environment)

    def graft(self, label, repo, *args, **options):
        return Side(label, [self.programs / "graft", *args], repo.path, **options)

    def git(self, repo, *args, **options):
        return Side(f"`git {' '.join(args)}`", [shutil.which("git"), *args], repo.path, **options)

    def repositories(self, *sizes, commits=20):
        """A clone of the repository given with --repo, or else a generated one of each size."""
        if self.given:
            yield self.clone(self.given)
        else:
            yield from (self.generate(files, commits) for files in sizes)

    def clone(self, source):
        repo = Repo(self._new_path())
        Repo(self.base).git("clone", "-q", "--no-hardlinks", source, repo.path)
        return settled(repo)

    def generate(self, files, commits):
        """`files` files, 25 to a directory. Each commit after the first edits three of them."""
        repo = Repo.init(self._new_path())
        stream = "".join(history(files, commits)).encode()
        subprocess.run(["git", "fast-import", "--quiet"], cwd=repo.path, input=stream, check=True)
        repo.git("reset", "-q", "--hard")
        return settled(repo)

    def _new_path(self):
        return self.base / f"repo-{next(self._numbers)}"


def history(files, commits):
    chance = random.Random(0)
    for commit in range(commits):
        yield "commit refs/heads/main\n"
        yield f"committer Test <test@example.com> {1_700_000_000 + commit * 3600} +0000\n"
        yield f"data <<END\nChange {commit}\nEND\n"
        for file in chance.sample(range(files), min(3, files)) if commit else range(files):
            yield f"M 100644 inline src/p{file // 500}/m{file // 25 % 20}/f{file}.py\n"
            yield "data <<END\n" + f"value_{file} = {commit}\n" * chance.randint(5, 40) + "END\n"


def settled(repo):
    """Let the index outdate the files, or `git status` would read them all and look slow."""
    time.sleep(1.1)
    repo.git("update-index", "-q", "--really-refresh", "--force-write-index")
    return repo

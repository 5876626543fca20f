"""Real repositories, and the installed `graft` as a real process."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).resolve().parent.parent
GRAFT = str(Path(sys.executable).parent / "graft")
OUTER_ENVIRONMENT = dict(os.environ)

# Put this before a query's command to have `Repo.runs` count it.
COUNT = 'echo "$GRAFT_QUERY" >> "$RUN_LOG"; '


def sealed_environment(base):
    """An environment whose HOME, cache and temporary directory all lie under `base`."""
    home, scratch = Path(base, "home"), Path(base, "tmp")
    home.mkdir(parents=True, exist_ok=True)
    scratch.mkdir(exist_ok=True)
    (home / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.com\n"
        '[init]\ndefaultBranch = main\n[protocol "file"]\nallow = always\n'
        "[gc]\nauto = 0\n[maintenance]\nauto = false\n"
    )
    return {
        "HOME": str(home),
        "TMPDIR": str(scratch),
        "RUN_LOG": str(Path(base, "runs.log")),
        "PATH": f"{Path(GRAFT).parent}{os.pathsep}{OUTER_ENVIRONMENT['PATH']}",
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_CEILING_DIRECTORIES": str(Path(base).parent),
        "GIT_AUTHOR_DATE": "2026-01-01T12:00:00Z",
        "GIT_COMMITTER_DATE": "2026-01-01T12:00:00Z",
    }


def seeds(usual):
    """The seeds of a randomised test: `usual` of them, or GRAFT_TEST_SEEDS in the long mode."""
    return range(int(OUTER_ENVIRONMENT.get("GRAFT_TEST_SEEDS", usual)))


def require(program):
    """The path of a system program. Its absence skips the test, except in CI."""
    if path := shutil.which(program):
        return path
    if OUTER_ENVIRONMENT.get("CI"):
        pytest.fail(f"{program} is not installed")
    pytest.skip(f"{program} is not installed")


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def graft(*args, cwd=None, status=0, env=None, input=""):
    """Run graft, and require its exit status (unless None) and the absence of a traceback."""
    done = subprocess.run(
        [GRAFT, *map(str, args)],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        input=input,
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        timeout=120,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert status is None or done.returncode == status, (done.returncode, done.stdout, done.stderr)
    return done


class Repo:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def init(cls, path):
        Path(path).mkdir(parents=True, exist_ok=True)
        repo = cls(path)
        repo.git("init", "-q")
        return repo

    def git(self, *args, env=None):
        done = subprocess.run(
            ["git", *map(str, args)],
            cwd=self.path,
            env={**os.environ, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        """Write {path: text or bytes}; None deletes the file."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files=None, message="change", date=None):
        """Write the files, commit the whole tree and return the commit's id."""
        self.write(files or {})
        self.git("add", "-A")
        dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date} if date else None
        self.git("commit", "-q", "--allow-empty", "-m", message, env=dates)
        return self.git("rev-parse", "HEAD")

    def define(self, state, **sections):
        """Write graft.yaml, without committing it."""
        self.write({"graft.yaml": yaml.safe_dump({"state": state, **sections}, sort_keys=False)})

    def graft(self, *args, cwd=".", **options):
        return graft(*args, cwd=self.path / cwd, **options)

    def start(self, *args, **options):
        """Start graft without waiting for it."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([GRAFT, *map(str, args)], cwd=self.path, **{**pipes, **options})

    def query(self, *args, **options):
        """The envelope that `graft state query` prints."""
        return json.loads(self.graft("state", "query", *args, **options).stdout)

    def data(self, *args, **options):
        return self.query(*args, **options)["data"]

    def runs(self, name=None):
        """How often commands that start with COUNT have run: all, or those of one query."""
        log = Path(os.environ["RUN_LOG"])
        names = log.read_text().splitlines() if log.exists() else []
        return len(names) if name is None else names.count(name)

    def entries(self):
        """The cached results of every repository in this HOME."""
        return sorted(Path.home().glob(".cache/graft/*/*/state/*/**/*.json"))

    def snapshot(self):
        """All that graft must leave as it found it."""
        common = self.path / self.git("rev-parse", "--git-common-dir")
        return {
            "refs": self.git("for-each-ref"),
            "head": self.git("rev-parse", "HEAD", "--symbolic-full-name", "HEAD"),
            "index": self.git("ls-files", "--stage", "-v"),
            "status": self.git("--no-optional-locks", "status", "--porcelain", "-uall"),
            "config": (common / "config").read_bytes(),
            "worktrees": self.git("worktree", "list", "--porcelain"),
            "graft's files": sorted(str(path) for path in common.rglob("graft-tmp*")),
            "temporary files": sorted(os.listdir(os.environ["TMPDIR"])),
        }

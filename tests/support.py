"""Real repositories, and the installed `graft` as a real process.

Starting Python and importing graft takes several times as long as most commands. So under pytest,
`graft()` runs the installed launcher in a fork of a process that has done the imports and nothing
else (forks.py). Each call still has its own process, environment, pipes and module-level caches,
and tries a receipt first. Two such processes take turns, so that calls differ in their hash seeds.

A fork cannot show what graft imports, nor how Python starts and ends. graft is started afresh:

- by `Repo.start`, and by `graft()` with `fresh=True`, with a `prefix`, or from another thread;
- where the environment changes a variable that is read at start-up, such as PYTHONPATH;
- in tests with the mark `fresh`, one of which runs every command (cli/test_without_git.py);
- in all tests, if GRAFT_TEST_FRESH is set.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
import yaml

from tests.forks import ForkServer

ROOT = Path(__file__).resolve().parent.parent
GRAFT = str(Path(sys.executable).parent / "graft")
OUTER_ENVIRONMENT = dict(os.environ)

# Put this before a query's command to have `Repo.runs` count it.
COUNT = 'echo "$GRAFT_QUERY" >> "$RUN_LOG"; '

START_UP_PREFIXES = ("PYTHON", "LANG", "LC_", "SSL_")
# No test uses TLS, and importing pygit2 would parse all of the machine's certificates.
START_UP_VARIABLES = {"LANG": "C.UTF-8", "SSL_CERT_FILE": os.devnull, "SSL_CERT_DIR": str(ROOT)}
may_fork = False  # conftest.py sets it for each test; the benchmarks never fork
fork_servers = []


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


def unnamed(path):
    """Spell a path for a command so that graft cannot see it, and no result depends on the file."""
    return f"$(printf %s%s {str(path)[:-1]} {str(path)[-1]})"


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


def run_forked(argv, cwd, env, input="", timeout=120):
    """Run graft in a fork, and send it SIGKILL after `timeout` seconds."""
    server = fork_servers.pop(0) if len(fork_servers) == 2 else ForkServer(START_UP_VARIABLES)
    done = server.run(argv, cwd, env, input, timeout)
    fork_servers.append(server)  # one that failed in mid-request is not used again
    return done


def can_fork(env):
    start_up = {name: value for name, value in env.items() if name.startswith(START_UP_PREFIXES)}
    on_main_thread = threading.current_thread() is threading.main_thread()
    return may_fork and on_main_thread and start_up == START_UP_VARIABLES


def graft(*args, cwd=None, status=0, env=None, input="", fresh=False, prefix=()):
    """Run graft, and require its exit status (unless None) and the absence of a traceback.

    `prefix` is a command for graft to run under.
    """
    argv, env = [*map(str, (*prefix, GRAFT, *args))], {**os.environ, **(env or {})}
    if can_fork(env) and not fresh and not prefix:
        done = run_forked(argv, cwd, env, input)
        assert done.returncode != -signal.SIGKILL, f"{args} timed out or was killed"
    else:
        done = subprocess.run(
            argv,
            cwd=cwd,
            env=env,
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

"""A real Dask cluster on loopback. Each process has its own HOME, TMPDIR and environment."""

import contextlib
import json
import os
import signal
import subprocess
from pathlib import Path

import psutil

from tests.support import GRAFT, sealed_environment, wait_until

LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


class Cluster:
    def __init__(self, base, programs=None):
        self.base, self.dask = base, (programs or Path(GRAFT).parent) / "dask"
        self.processes = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for name in list(self.processes):
            self.kill(name)

    def start_scheduler(self):
        file = self.base / "scheduler.json"
        self._start("scheduler", {}, "scheduler", "--port", "0", "--scheduler-file", file)
        self._await("scheduler", "dashboard at")
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def start_workers(self, *names, nanny=False, **variables):
        flags = ["--nthreads", "1", "--nanny" if nanny else "--no-nanny"]
        for name in names:
            self._start(name, {"WORKER": name, **variables}, "worker", self.address, *flags)
        for name in names:
            self._await(name, "Registered to")

    def kill(self, name):
        process = self.processes.pop(name)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def leftovers(self):
        """graft's files on the machines of living workers."""
        return [path for name in self.processes for path in self.base.glob(f"{name}/tmp/graft*")]

    def _start(self, name, variables, *args):
        environment = {**sealed_environment(self.base / name), **variables}
        with open(self.base / name / "log", "wb") as log:
            self.processes[name] = subprocess.Popen(
                [self.dask, *args, *LOOPBACK],
                cwd=environment["HOME"],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def _await(self, name, words):
        process, log = self.processes[name], self.base / name / "log"
        wait_until(lambda: words in log.read_text() or process.poll() is not None, 120)
        assert process.poll() is None, log.read_text()
        top = psutil.Process(process.pid)
        sockets = [s for each in (top, *top.children(True)) for s in each.net_connections()]
        assert {s.laddr.ip for s in sockets if s.status == "LISTEN"} == {"127.0.0.1"}

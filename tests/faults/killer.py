"""Runs graft in forks of a process that has loaded it, so that a kill meets work, not imports.

Reads lines of [arguments, seconds until the SIGKILL or null]; answers [status, seconds, output].
"""

import importlib
import json
import os
import pkgutil
import select
import signal
import sys
import tempfile
import time

import graft
from graft.cli.main import run

for module in pkgutil.walk_packages(graft.__path__, "graft."):
    if not {"cluster", "worker", "report", "page"} & set(module.name.split(".")):
        importlib.import_module(module.name)

for line in sys.stdin:
    arguments, delay = json.loads(line)
    ended, held = os.pipe()
    with tempfile.TemporaryFile("w+") as output:
        began = time.monotonic()
        if not (child := os.fork()):
            os.dup2(output.fileno(), 1)
            os._exit(run(arguments))
        os.close(held)
        if not select.select([ended], [], [], delay)[0]:
            os.kill(child, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        os.close(ended)
        output.seek(0)
        print(json.dumps([status, time.monotonic() - began, output.read()]), flush=True)

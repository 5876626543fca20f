"""Run graft in forks of a process that has already imported it. support.py says when.

`ForkServer` is the tests' end. Run as a script, this file is the other end.
"""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import runpy
import select
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

LIBRARIES = ["jq", "jsonschema", "pathspec", "rich.cells"]  # which graft imports on first use
EXTRAS = {"cluster", "page", "report"}  # modules that need Dask or plotly, and are rarely used


class ForkServer:
    def __init__(self, env):
        self.socket, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", __file__, str(theirs.fileno())],
                cwd="/",
                env=env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                text=True,
            )

    def close(self):
        self.socket.close()
        self.process.communicate()

    def run(self, argv, cwd, env, input, timeout):
        """Like `subprocess.run` with captured output, but a timeout gives the status of SIGKILL."""
        (stdin, feed), (out, stdout), (err, stderr) = os.pipe(), os.pipe(), os.pipe()
        socket.send_fds(self.socket, [b"."], [stdin, stdout, stderr])
        for each in (stdin, stdout, stderr):
            os.close(each)
        request = [argv, os.path.abspath(cwd or "."), env, timeout]
        print(json.dumps(request), file=self.process.stdin, flush=True)
        with ThreadPoolExecutor() as pool:
            pool.submit(write, feed, input)  # graft need not read it all
            output = pool.map(read, (out, err))
            status = int(self.process.stdout.readline())
        return subprocess.CompletedProcess(argv, status, *output)


def read(pipe):
    with open(pipe, encoding="utf-8", errors="surrogateescape") as file:
        return file.read()


def write(pipe, text):
    with open(pipe, "w", encoding="utf-8", errors="surrogateescape") as file:
        file.write(text)


def serve(channel):
    """Fork for each request on stdin, and print the fork's exit status."""
    import graft

    modules = [module.name for module in pkgutil.walk_packages(graft.__path__, "graft.")]
    for name in (*LIBRARIES, *modules):
        if not EXTRAS & set(name.split(".")):
            importlib.import_module(name)
    gc.freeze()  # or the collector would have each fork copy every page

    for line in open(os.dup(0)):  # noqa: SIM115 - sys.stdin and its buffer stay unused
        argv, cwd, env, timeout = json.loads(line)
        streams = socket.recv_fds(channel, 1, 3)[1]
        ended, alive = os.pipe()
        if not (child := os.fork()):
            channel.close()
            become_graft(argv, cwd, env, streams)
        for each in (*streams, alive):
            os.close(each)
        if not select.select([ended], [], [], timeout)[0]:
            os.kill(child, signal.SIGKILL)
        os.close(ended)
        os.write(1, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


def forget_home():
    """Make libgit2 look for the user's files again. It remembers the HOME it was imported in."""
    from pygit2.enums import ConfigLevel, Option

    from graft.git import workarounds

    workarounds.swap_home(None)
    for level in (ConfigLevel.XDG, ConfigLevel.GLOBAL):  # pygit2 1.17 cannot pass NULL
        assert workarounds.call("git_libgit2_opts", Option.SET_SEARCH_PATH, level, None) == 0


def become_graft(argv, cwd, env, streams):
    """Take on what a new process would start with, run the launcher and exit."""
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    forget_home()
    sys.argv = argv
    try:
        runpy.run_path(argv[0], run_name="__main__")
    except SystemExit as stop:  # the rest of Python's shutdown would double the cost of a call
        atexit._run_exitfuncs()
        sys.stdout.flush()
        os._exit(stop.code or 0)


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))

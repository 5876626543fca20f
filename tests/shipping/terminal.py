"""An interactive shell on a pseudo-terminal."""

import contextlib
import os
import select
import subprocess
import sys
import time
from pathlib import Path

from tests.support import require

PROMPT = b"ready>"
# A line editor needs the terminal to be the controlling one of its session.
LOGIN = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
START_OF_LINE = "\x01"


def command_for(shell, setup):
    home, program = Path.home(), require(shell)
    if shell == "bash":
        (home / ".bashrc").write_text(f"PS1='ready>'\n{setup}\n")
        return [program, "--noprofile", "-i"]
    if shell == "zsh":
        (home / ".zshrc").write_text(f"PS1='ready>'\nbindkey -e\nautoload -U compinit\n{setup}\n")
        return [program, "--no-globalrcs", "-i"]
    # Without this folder fish starts a background job that reads every man page.
    (home / ".local/share/fish/generated_completions").mkdir(parents=True, exist_ok=True)
    (home / ".cache/fish/generated_completions").mkdir(parents=True, exist_ok=True)
    return [program, "-i", "-C", f"function fish_prompt; echo -n 'ready>'; end; {setup}"]


class Terminal:
    def __init__(self, shell, setup, cwd):
        command = command_for(shell, setup)
        self.recorder = Path.home() / "record"
        self.recorder.write_text('#!/bin/sh\nprintf "%s\\n" "$@" > "$0.words"\necho recorded\n')
        self.recorder.chmod(0o755)
        self.fd, far_end = os.openpty()
        self.process = subprocess.Popen(
            [sys.executable, "-c", LOGIN, *command],
            cwd=cwd,
            stdin=far_end,
            env={**os.environ, "TERM": "dumb", "COLUMNS": "500"},
        )
        os.close(far_end)
        self.screen = b""

    def __enter__(self):
        self.wait_for(PROMPT)
        return self

    def __exit__(self, *_):
        self.process.kill()
        os.close(self.fd)
        self.process.wait()

    def wait_for(self, text):
        deadline = time.monotonic() + 30
        while text not in self.screen:
            assert time.monotonic() < deadline and self.process.poll() is None, self.screen
            if select.select([self.fd], [], [], 0.1)[0]:
                with contextlib.suppress(OSError):
                    self.screen += os.read(self.fd, 65536)
        self.screen = self.screen.partition(text)[2]

    def words_after(self, keys):
        """Press the keys, and return the arguments that the shell makes of the resulting line."""
        os.write(self.fd, f"{keys}{START_OF_LINE}~/record \r".encode())
        self.wait_for(b"recorded")
        self.wait_for(PROMPT)
        return self.recorder.with_suffix(".words").read_text().splitlines()

"""Time the sides of a ratio in turn, so that a drifting machine slows them alike."""

import contextlib
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

# A child's peak RSS starts at its parent's, so it is forked by an interpreter that has loaded
# nothing: that floor is lower than any Python program's own peak.
WEIGH = """\
import posix, sys
pid = posix.fork()
if not pid:
    posix.dup2(posix.open("/dev/null", posix.O_WRONLY), 1)
    posix.execv(sys.argv[1], sys.argv[1:])
_, status, usage = posix.wait4(pid, 0)
print(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Side:
    """A command that must succeed. `argv[0]` is a full path; `before` runs first, untimed."""

    label: str
    argv: Sequence[str | Path]
    cwd: Path | None = None
    before: Callable[[], object] = lambda: None
    input: bytes = b""
    several_processes: bool = False  # whether to add up the memory of its child processes

    def seconds(self):
        self.before()
        start = time.perf_counter()
        self._run(self.argv)
        return time.perf_counter() - start

    def megabytes(self):
        self.before()
        if self.several_processes:
            return self._sampled_megabytes()
        return int(self._run([sys.executable, "-I", "-S", "-c", WEIGH, *self.argv])) / 1e6

    def _sampled_megabytes(self):
        """The most that the process and its descendants held at once. Shared pages count once."""
        peak, silent = 0, {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with psutil.Popen(self.argv, cwd=self.cwd, **silent) as process:
            while process.poll() is None:
                with contextlib.suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    sizes = (each.memory_full_info() for each in family)
                    peak = max(peak, sum(getattr(size, "pss", size.rss) for size in sizes))
                time.sleep(0.02)
        return peak / 1e6

    def _run(self, argv):
        done = subprocess.run(argv, cwd=self.cwd, input=self.input, capture_output=True)
        if done.returncode:
            sys.exit(f"{self.label}: exit status {done.returncode}\n{done.stderr.decode()}")
        return done.stdout


@dataclass(frozen=True)
class Ratio:
    """(subject - beyond) / against, in medians, with targets for it and for peak memory."""

    subject: Side
    against: Side
    at_most: float | None = None
    megabytes: int | None = None
    beyond: Side | None = None
    rounds: int = 60


@dataclass(frozen=True)
class Result:
    subject: float
    against: float
    beyond: float
    ratio: float
    megabytes: float
    met: bool


def measure(ratio, rounds):
    sides = [side for side in (ratio.subject, ratio.against, ratio.beyond) if side]
    samples = [[] for _ in sides]
    for number in range(rounds):
        for offset in range(len(sides)):
            turn = (number + offset) % len(sides)
            samples[turn].append(sides[turn].seconds())
    subject, against, beyond = [*map(statistics.median, samples), 0.0][:3]
    value, megabytes = (subject - beyond) / against, ratio.subject.megabytes()
    too_slow = ratio.at_most is not None and value > ratio.at_most
    too_large = ratio.megabytes is not None and megabytes >= ratio.megabytes
    return Result(subject, against, beyond, value, megabytes, not (too_slow or too_large))

"""Follow each guide in one shell, as a reader would, and compare what it prints with the page.

An `sh` block must succeed. Each command of a `console` block must print what stands below it.
"""

import os
import re
import subprocess

import pytest

from tests.manual.pages import blocks
from tests.support import require

END_OF_STEP = "=== end of step ==="


def steps(page):
    """Yield (script, its output), where an output of None stands for any."""
    for block in blocks("sh", "console"):
        if block.page == page and block.language == "sh":
            yield f"set -e\n{block.text}set +e", None
        elif block.page == page:
            yield from re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block.text, re.M)


def comparable(output):
    """Leave out what differs for each reader: commit ids, ages and the widths of columns."""
    output = re.sub(r"(?<=the base )[0-9a-f]{7}", "COMMIT", output)
    output = re.sub(r"\d+ (second|minute)s?", "AGE", output)
    return [line.split() for line in output.splitlines()]


def follow(page, directory):
    told = list(steps(page))
    mark = f'status=$?; echo "{END_OF_STEP}"; (exit $status)'  # keeps $? for the next step
    script = "".join(f"{commands}\n{mark}\n" for commands, _ in told)
    printed = subprocess.run(
        [require("bash"), "-c", f"exec 2>&1\n{script}"],
        cwd=directory,
        env=os.environ,  # without the COLUMNS that importing readline sets behind its back
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    ).stdout.replace(str(directory), "/src")
    *outputs, rest = printed.split(f"{END_OF_STEP}\n")
    for (commands, expected), output in zip(told, outputs, strict=False):
        if expected is not None:
            assert comparable(output) == comparable(expected), f"$ {commands}\n{output}"
    assert len(outputs) == len(told) > 0, rest


def test_gate_pull_requests(tmp_path):
    pytest.importorskip("pytest_cov")
    require("ruff")
    follow("guides/pull-requests.md", tmp_path)


def test_run_agents_in_parallel(tmp_path):
    follow("guides/agents.md", tmp_path)

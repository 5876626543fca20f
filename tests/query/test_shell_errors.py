"""A program that could not be started never gives a result, wherever it is in the command."""

import json
import os
import pty

import pytest

import graft
from graft.query.command.shell_errors import Watcher
from graft.system.process import Completed
from tests.query.helpers import start_with
from tests.support import COUNT, require

NOT_STARTED = [
    "mylint . | wc -l",
    "echo x | mylint | wc -l",
    'echo "$(mylint | wc -l)"',
    "./absent | wc -l",
    "./not-executable | wc -l",
    "./bad-interpreter | wc -l",
    "./bad-env | wc -l",
    "./calls-mylint",
    "sh -c mylint | wc -l",
    "echo x | xargs mylint | wc -l",
    "timeout 9 mylint | wc -l",
    "find value.json -exec mylint {} + | wc -l",
    "mylint 2>&1 | wc -l",
    "X=1 mylint . 2>/dev/null | wc -l",
    "cd . && mylint . 2>&1 | wc -l",
    "mylint $(git ls-files) 2>/dev/null | wc -l",
    "git ls-files | xargs mylint 2>/dev/null | wc -l",
    "mylint | wc -l; seq 50000 >&2",
    "printf working... >&2; mylint | wc -l",
]
STARTED = [
    "git grep nothing-at-all -- value.json | wc -l",
    "git grep nothing-at-all -- value.json 2>&1 | wc -l",
    "cat absent | wc -l",
    "echo 'publish: token: not found' >&2; echo 0",
    "grep nothing-at-all $(echo value.json) value.json 2>/dev/null | wc -l",
    "(cat absent) 2>/dev/null | wc -l",
    "2>/dev/null cat absent | wc -l",
    "grep '|' value.json 2>/dev/null | wc -l # mylint 2>&1 | wc",
    "false && { true; mylint 2>&1 | cat; }; echo 0",
    "echo 'a.txt: 12: target: not found' >&2; echo 0",
    "find absent | wc -l",
    "echo 'config: not found' >&2; echo 0",
    "echo 'a.py:3: error: module not found' >&2; echo 0",
    "wc -l < sub/absent || echo 0",
    "cd absent || echo 0",
    "mylint 2>/dev/null || echo 0",
    "{ command -v mylint && mylint 2>&1 | cat; } | wc -l",
    "f() { :; }; f 2>&1 | wc -l",
    "echo 'mylint 2>&1 | x' > /dev/null; echo 0",
]


@pytest.mark.parametrize("shell", ["/bin/sh", "bash", "zsh"])
def test_what_counts_as_not_started(repo, shell):
    require(shell)
    scripts = {
        "bad-interpreter": "#!/absent/python\n",
        "bad-env": "#!/usr/bin/env mylint\n",
        "calls-mylint": "#!/bin/sh\nmylint | wc -l\n",
    }
    repo.write({**scripts, "not-executable": "echo"})
    for name in scripts:
        (repo.path / name).chmod(0o755)
    queries = {
        str(at): {"run": run, "shell": shell} for at, run in enumerate(NOT_STARTED + STARTED)
    }
    start_with(repo, **queries)
    project, outcomes = graft.Project.open(repo.path), {}
    for name, query in queries.items():
        try:
            outcomes[query["run"]] = project.query(name).data
        except graft.QueryFailed as error:
            outcomes[query["run"]] = "could not start a program" in error.cause or str(error)
    expected = dict.fromkeys(NOT_STARTED, True) | dict.fromkeys(STARTED, 0)
    assert {run: each for run, each in outcomes.items() if each is not expected[run]} == {}
    assert len(repo.entries()) == len(STARTED)


def test_a_check_fails_with_the_shells_message_until_the_tool_is_installed(repo, tmp_path):
    repo.define({"q": "mylint | wc -l"}, checks={"few": {"query": "q", "max": 5}})
    repo.commit()
    assert "mylint: not found" in repo.graft("state", "check", status=1).stderr.replace(
        "command ", ""
    )
    (tmp_path / "mylint").write_text("#!/bin/sh\nseq 3\n")
    (tmp_path / "mylint").chmod(0o755)
    assert repo.data("q", env={"PATH": f"{tmp_path}:{os.environ['PATH']}"}) == 3


def test_an_unverified_result_of_a_pipeline_that_lacks_its_program_is_no_hit(repo, tmp_path):
    (tmp_path / "mylint").symlink_to(require("true"))
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    start_with(repo, "mylint | wc -l")
    assert repo.data("q", env=env) == 0
    (path,) = repo.entries()
    entry = json.loads(path.read_bytes())
    del entry["metadata"]["verified"], entry["metadata"]["outside"]
    path.write_text(json.dumps(entry))
    repo.graft("state", "query", "q", "--cached", status=3)
    repo.graft("state", "invalidate", "q")
    path.parent.mkdir()
    path.write_text(json.dumps(entry))
    assert repo.data("q", "--cached", env=env) == 0


def test_the_setup_is_held_to_the_same(repo):
    start_with(repo, {"setup": "installer; true", "run": "echo 1"})
    assert "installer" in repo.graft("state", "history", "q", status=1).stderr
    assert repo.entries() == []


def test_a_complaint_in_another_language():
    def probe(script):
        return Completed(127, stderr=bytearray(b"bash: Zeile 1: x: Kommando nicht gefunden.\n"))

    for line, found in (("mylint: Kommando nicht gefunden.", True), ("cd: x: Fehler", False)):
        watcher = Watcher("mylint | wc -l", "bash")
        watcher.feed(f"bash: Zeile 1: {line}\n".encode())
        assert bool(watcher.complaint(probe, {"LANG": "de_DE.UTF-8"})) is found


def test_only_a_terminal_is_told_that_a_run_wrote_to_stderr(repo):
    start_with(repo, COUNT + "echo careful >&2; echo 1")
    assert repo.graft("state", "query", "q").stderr == ""
    screen, terminal = pty.openpty()
    for flags, told in (["--refresh"], 1), ([], 0):
        assert repo.start("state", "query", "q", *flags, stderr=terminal).communicate()[0]
        os.write(terminal, b"\n")
        assert os.read(screen, 10_000).count(b"wrote to stderr") == told

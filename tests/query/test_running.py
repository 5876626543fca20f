"""How a command is started, judged and stopped."""

import signal
import subprocess
from pathlib import Path

import pytest

from tests.query.helpers import error_of, is_running, start_with, two_commits
from tests.support import GRAFT, require, wait_until

pytestmark = pytest.mark.fresh

# Both ends of a pipeline record their process ids, then outstay any test.
SLEEPER = """sh -c 'echo $$ >> "$HOME/pids"; exec sleep 100'"""
PIPELINE = f"{SLEEPER} | {SLEEPER}"


def pids():
    path = Path.home() / "pids"
    return path.read_text().split() if path.exists() else []


def assert_all_ended():
    assert pids()
    wait_until(lambda: not any(map(is_running, pids())), seconds=10)


def test_a_failure_shows_status_and_output_and_stores_nothing(repo):
    start_with(repo, "echo $((1000 + 234)); echo err-$((6 * 7)) >&2; exit $((70 + 7))")
    message = error_of(repo, "q")
    assert all(part in message for part in ("1234", "err-42", "77"))
    assert repo.entries() == []


def test_a_command_killed_by_a_signal_has_failed(repo):
    start_with(repo, "echo 1; kill -9 $$")
    assert "SIGKILL" in error_of(repo, "q")
    assert repo.entries() == []


def test_only_the_end_of_a_long_stderr_is_shown(repo):
    start_with(repo, "seq 100000 400000 >&2; exit 1")
    message = error_of(repo, "q")
    assert "399999" in message
    assert "100001" not in message
    assert len(message) < 128 * 1024


def test_exit_codes_replace_the_default(repo):
    start_with(
        repo,
        {"run": "echo 5; exit 1", "exit_codes": [0, 1]},
        zero={"run": "echo 5", "exit_codes": [1]},
    )
    assert repo.data("q") == 5
    error_of(repo, "zero")


def test_shell_takes_a_program_and_its_options(repo):
    require("bash")
    start_with(
        repo,
        "false | echo 1",
        strict={"run": "false | echo 1", "shell": "bash -euo pipefail"},
        bash={"run": "a=(x y z); echo ${#a[@]}", "shell": "bash -euo pipefail"},
        absent={"run": "echo 1", "shell": "no-such-shell"},
    )
    assert (repo.data("q"), repo.data("bash")) == (1, 3)
    error_of(repo, "strict")
    assert "no-such-shell" in error_of(repo, "absent")


def test_env_is_laid_over_the_callers_and_keeps_its_spelling(repo):
    definition = """
        state:
          q:
            run: echo "\\"$A $B $C $D $E $OUTER $GRAFT_QUERY $GRAFT_COMMIT $GRAFT_ROOT\\""
            env: {A: 3.10, B: no, C: 010, D: 1:30, E: $HOME}
    """
    commit = repo.commit({"graft.yaml": definition})
    data = repo.data("q", env={"A": "overridden", "OUTER": "kept"})
    assert data == f"3.10 no 010 1:30 $HOME kept q {commit} {repo.path}"


def test_a_leading_exclamation_mark_is_never_dropped(repo):
    repo.commit({"graft.yaml": "state:\n  q:\n    run: ! true && echo 1 || echo 2\n"})
    assert "run: |" in error_of(repo, "q")


def test_the_callers_stdin_is_left_for_the_caller(repo):
    start_with(repo, "wc -c")
    script = ["sh", "-c", '"$0" state query q --raw; cat', GRAFT]
    done = subprocess.run(script, cwd=repo.path, input="mine\n", capture_output=True, text=True)
    assert done.stdout == "0\nmine\n"


def test_a_pipeline_ends_quietly_when_its_reader_does(repo):
    start_with(repo, "{ yes 1 2>complaint; } | head -1; test ! -s complaint && rm complaint")
    assert repo.data("q") == 1


def test_a_background_process_does_not_hold_up_the_answer(repo):
    start_with(repo, {"run": 'sleep 100 & echo $! > "$HOME/pids"; echo 1', "timeout": 20})
    assert repo.data("q") == 1
    assert_all_ended()


@pytest.mark.parametrize(
    ("query", "flags"),
    [
        ({"run": f"echo 1; {PIPELINE}"}, []),
        ({"run": f"trap '' TERM; {PIPELINE}"}, ["--commit", "HEAD~"]),
        ({"run": "echo 1", "setup": PIPELINE}, ["--commit", "HEAD~"]),
        ({"run": f"echo 1; exec >&- 2>&-; {PIPELINE}"}, []),
    ],
    ids=["in place", "deaf to SIGTERM", "in setup", "with its output closed"],
)
def test_a_timeout_leaves_no_process_worktree_or_result(repo, query, flags):
    two_commits(repo, {**query, "timeout": 1})
    before = repo.snapshot()
    assert "timed out" in error_of(repo, "q", *flags)
    assert_all_ended()
    assert (repo.entries(), repo.snapshot()) == ([], before)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_leaves_no_process_worktree_or_result(repo, number):
    old, _ = two_commits(repo, f"echo 1; {PIPELINE}")
    before = repo.snapshot()
    # Under nohup or in a background job, the test run itself ignores some of these.
    running = repo.start(
        "state", "query", "q", "-c", old, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    )
    wait_until(lambda: len(pids()) == 2)
    running.send_signal(number)
    stdout, stderr = running.communicate(timeout=60)
    assert running.returncode == 128 + number
    assert stdout == ""
    assert "Traceback" not in stderr
    assert_all_ended()
    assert (repo.entries(), repo.snapshot()) == ([], before)

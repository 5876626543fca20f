"""How `graft state query` prints: formats, `--jq`, `-v`, terminals and pipes."""

import json
import os
import pty
import re
import subprocess

import pytest

from tests.query.helpers import PAUSE, READ, error_of, release, start_with
from tests.support import GRAFT

DATA = {"name": "größe", "files": [{"n": 1}, {"n": 2}], "none": {}}
HOSTILE = "\x1b]0;title\x07\x1b[2J\x9b31m\r\x08[bold]text"
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@pytest.fixture
def out(repo):
    """What the query `q`, whose data is DATA, prints with some flags."""
    repo.define({"q": READ})
    repo.commit({"value.json": json.dumps(DATA, indent=5, ensure_ascii=False)})
    return lambda *flags: repo.graft("state", "query", "q", *flags).stdout


def on_a_terminal(repo, *args, **env):
    reader, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", **env}
    process = repo.start(*args, stdout=terminal, stderr=terminal, env=environment)
    os.close(terminal)
    shown = b""
    try:
        while chunk := os.read(reader, 65536):
            shown += chunk
    except OSError:  # how Linux reports that the other side has closed
        pass
    os.close(reader)
    assert process.wait() == 0, shown
    return shown.decode().replace("\r\n", "\n")


def test_pretty_is_the_default_and_no_pretty_is_one_line(out):
    pretty = out()
    envelope = json.loads(pretty)
    assert list(envelope) == ["metadata", "data"]
    assert pretty == json.dumps(envelope, indent=2, ensure_ascii=False) + "\n"
    assert out("-p") == pretty
    compact = json.dumps(envelope, separators=(",", ":"), ensure_ascii=False)
    assert out("--no-pretty") == compact + "\n"


def test_raw_is_the_data_alone(out):
    assert out("--raw") == json.dumps(DATA, indent=2, ensure_ascii=False) + "\n"


def test_jq_prints_each_value_and_strings_bare(repo, out):
    program = ".name, .files[].n, .missing, .files[0]"
    assert out("--jq", program, "--no-pretty") == 'größe\n1\n2\nnull\n{"n":1}\n'
    assert out("--jq", "empty") == ""
    assert (json.loads(out("--raw")), repo.runs()) == (DATA, 1)


def test_jq_does_not_round_an_integer_that_it_only_selects(repo):
    start_with(repo, """echo '{"id": 9007199254740993}'""")
    assert repo.graft("state", "query", "q", "--jq", ".id").stdout == "9007199254740993\n"


def test_a_broken_jq_is_refused_before_the_command_runs(repo):
    start_with(repo)
    assert "bad jq program" in error_of(repo, "q", "--jq", "{broken")
    assert repo.runs() == 0


def test_a_jq_that_fails_on_the_data_does_not_waste_the_run(repo):
    start_with(repo)
    assert "jq" in error_of(repo, "q", "--jq", ".field")
    assert repo.data("q", "--cached") == 1


def test_verbose_says_why_and_what_changed(repo):
    repo.commit({"value.json": "1"})

    def reason():
        done = repo.graft("state", "query", "q", "-v", "--raw")
        assert done.stdout == (repo.path / "value.json").read_text() + "\n"
        return done.stderr

    repo.define({"q": READ})
    assert "miss" in reason()
    assert "hit" in reason()
    repo.define({"q": READ + " # edited"})
    assert "definition" in reason()
    repo.write({"value.json": "2"})
    assert "value.json" in reason()


def test_verbose_shows_stderr_while_the_command_runs(repo):
    start_with(repo, {"run": f"echo step-$((6 * 7)) >&2; {PAUSE} echo 1", "timeout": 30})
    running = repo.start("state", "query", "q", "--verbose", "--raw")
    assert any("step-42" in line for line in running.stderr)
    release()
    assert running.communicate(timeout=60)[0] == "1\n"


def test_no_escape_in_a_failing_commands_output_gets_through(repo):
    repo.write({"hostile": HOSTILE})
    start_with(repo, "cat hostile; cat hostile >&2; exit 1")
    message = error_of(repo, "q", "-v")
    assert "[bold]text" in message
    assert not CONTROLS.search(message)


def test_no_escape_in_a_name_gets_through(repo):
    start_with(repo, 'touch "$(printf "left\\033[2J\\377")"; echo 1')
    messages = [
        repo.graft("state", "query", "q", "-v").stderr,
        error_of(repo, "left" + HOSTILE),
        error_of(repo, "q", "--commit", "left" + HOSTILE),
    ]
    for message in messages:
        assert "left" in message
        assert not CONTROLS.search(message)


def test_no_escape_in_the_data_reaches_a_terminal(repo):
    repo.define({"q": READ})
    repo.commit({"value.json": json.dumps(HOSTILE, ensure_ascii=False)})
    assert repo.data("q") == HOSTILE
    for flags in ["--raw"], ["--jq", "."]:
        shown = on_a_terminal(repo, "state", "query", "q", *flags, NO_COLOR="1")
        assert "[bold]text" in shown
        assert not CONTROLS.search(shown), flags


def test_a_terminal_is_told_of_a_hit(repo):
    start_with(repo)
    for _ in range(2):
        assert repo.graft("state", "query", "q", "--raw").stderr == ""
    assert "cached" in on_a_terminal(repo, "state", "query", "q", "--raw").lower()


def test_a_reader_that_leaves_early_causes_no_complaint(repo):
    start_with(repo, "echo [; seq -s, 100000; echo ]")
    script = ["sh", "-c", '"$0" state query q --raw | head -1', GRAFT]
    done = subprocess.run(script, cwd=repo.path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[\n", "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_output_that_cannot_be_written_is_an_error(repo):
    start_with(repo)
    with open("/dev/full", "w") as full:
        running = repo.start("state", "query", "q", stdout=full)
        stderr = running.communicate(timeout=60)[1]
    assert running.returncode == 1
    assert stderr.startswith("graft: error: ")
    assert "Exception" not in stderr

"""In GitHub Actions, no text from the repository or a tool becomes a workflow command."""

import json
import re

import pytest

from graft.cli.output.terminal import defused
from tests.fastpath.receipts import fast_hit

ACTIONS = {"GITHUB_ACTIONS": "true"}
TEXT = "::error::a ###[error]b \\##[error]"


def commands_in(log):
    return [line for line in re.split("[\r\n]", log) if re.search(r"^\s*::|##\[", line)]


@pytest.fixture
def noisy(repo):
    queries = {"lines": {"count": "lines"}, "text": "cat text", "bad": "cat text >&2; exit 1"}
    repo.define({**queries, "json": "cat json"})
    repo.commit({"text": TEXT, "json": json.dumps({TEXT: [TEXT]})})
    repo.commit({"::error::a.py": "a\n"}, message=TEXT)
    return repo


@pytest.mark.parametrize(
    "command",
    [
        "diff lines HEAD^ HEAD",
        "bisect lines HEAD^..HEAD",
        "history lines",
        "history lines --format csv",
        "query bad",
        "query bad -v",
        "query json --jq .[][]",
        "query lines --##[error]",
    ],
)
def test_in_any_command(noisy, command):
    done = noisy.graft("state", *command.split(), env=ACTIONS, status=None)
    assert "error" in done.stdout + done.stderr
    assert commands_in(done.stdout) == commands_in(done.stderr) == []


def test_json_means_the_same(noisy):
    printed = noisy.graft("state", "query", "json", "--pretty", env=ACTIONS).stdout
    assert commands_in(printed) == [] and json.loads(printed)["data"] == {TEXT: [TEXT]}


def test_csv_in_a_file_is_exact(noisy, tmp_path):
    command, file = ("state", "history", "lines", "--format", "csv"), tmp_path / "out.csv"
    noisy.graft(*command, env=ACTIONS, prefix=("sh", "-c", '"$@" > "$0"', file))
    assert TEXT in file.read_text() == noisy.graft(*command).stdout


def test_a_receipt_serves_only_where_it_was_made(noisy):
    command = "state", "query", "json", "--jq", ".[][]", "--commit", "HEAD"
    for env, expected in (({}, TEXT), (ACTIONS, defused(TEXT)), ({}, TEXT)):
        for _ in range(2):
            assert noisy.graft(*command, env=env).stdout == f"{expected}\n"
        assert fast_hit(noisy, *command, env=env) == f"{expected}\n"


def test_wherever_the_output_is_cut():
    text = "::a::\n \u3000::a::\r::a:: ###[a] :::a::\n:::a::"
    for at in range(len(text)):
        assert commands_in(defused(text[:at]) + defused(text[at:])) == []
    assert commands_in("".join(map(defused, text))) == []
    assert defused("a::b C# [x] ## y\n") == "a::b C# [x] ## y\n"

"""A graft.yaml that is wrong is refused with the cause and the line."""

import re
from pathlib import Path

import pytest

from graft import config
from graft.errors import GraftError
from tests.query.helpers import error_of


def refusal(content):
    path = Path("graft.yaml")
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(GraftError) as caught:
        config.load(path)
    return str(caught.value)


def line_in(message):
    return int(re.search(r"(?:graft\.yaml:|line )(\d+)", message)[1])


def query_with(line):
    """A file that has this on its fourth line."""
    return f"state:\n  q:\n    run: echo 1\n    {line}\n"


@pytest.mark.parametrize(
    ("line", "typo", "nearest"),
    [
        ("timout: 5", "timout", "timeout"),
        ("exit-codes: [0]", "exit-codes", "exit_codes"),
        ("Description: x", "Description", "description"),
        ("cache: {determinstic: true}", "determinstic", "deterministic"),
    ],
)
def test_an_unknown_key_is_named_with_the_nearest_known_one(line, typo, nearest):
    message = refusal(query_with(line))
    assert line_in(message) == 4
    assert typo in message
    assert nearest in message


@pytest.mark.parametrize(
    "line",
    [
        *(f"timeout: {value}" for value in ("soon", "0", "-5", "5x", "1:30", ".inf", "nan", "[5]")),
        "timeout: true",
        "timeout: 1" + "0" * 400,
        *(f"exit_codes: {value}" for value in ("[]", "[ok]", "[256]", "[-1]", "[1.5]", "[true]")),
        "exit_codes: {a: 1}",
        "exit_codes: [²]",
        f"exit_codes: [{'1' * 5000}]",
        "env: [A=1]",
        "env: {A=B: 1}",
        'env: {"": 1}',
        "shell: {a: 1}",
        "shell: ' '",
        "shell: bash 'unclosed",
        "setup: [a, b]",
        "jq: {findings: length}",
        "description: [a]",
        "cache: true",
        "cache: {deterministic: perhaps}",
    ],
    ids=lambda line: line[:40],
)
def test_a_wrong_value_is_named_by_its_key(line):
    message = refusal(query_with(line))
    assert line_in(message) == 4
    assert line.partition(":")[0] in message


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("- a\n", 1, "mapping"),
        ("state: [a]\n", 1, "state"),
        ("state:\n  q:\n", 2, "run"),
        ("state:\n  q: {description: x}\n", 2, "run"),
        ("state:\n  q: {run: ''}\n", 2, "run"),
        ("state:\n  q: {run: [echo, 1]}\n", 2, "run"),
        ('state:\n  q: {run: "echo \\0"}\n', 2, "run"),
        ("state:\n  twice: echo 1\n  twice: echo 2\n", 3, "twice"),
        ("state:\n  twice: echo 1\n  'twice': echo 2\n", 3, "twice"),
        ("state: {a: echo 1}\nstate: {b: echo 2}\n", 2, "state"),
        (query_with("run: echo 2"), 4, "run"),
        (query_with("env: {TWICE: 1, TWICE: 2}"), 4, "TWICE"),
        (query_with("env: {LISTED: [1]}"), 4, "LISTED"),
        (query_with('env: {A: "nul\\0"}'), 4, "NUL"),
        ('state:\n  q:\n    run: echo {"a": 1}\n', 3, "run: |"),
        ("state:\n\tq: echo 1\n", 2, "tab"),
        ("state:\n  q: *missing\n", 2, "alias"),
        ("state:\n  q: !!python/object/apply:os.getcwd []\n", 2, "q"),
        ("state: {q: echo 1}\n---\nstate: {r: echo 1}\n", 3, "document"),
        (b"state:\n  q: echo caf\xe9\n", 2, "UTF-8"),
        ("state:\n  q: echo \x1b[2J\n", 2, "character"),
    ],
)
def test_a_wrong_structure(text, line, cause):
    message = refusal(text)
    assert line_in(message) == line
    assert cause in message


@pytest.mark.parametrize(
    "name", ["..", ".", "../up", "/etc", "a/b", "", "esc\\e", ".metadata.json", "ö" * 200]
)
def test_a_name_that_cannot_be_a_folder_of_the_cache(name):
    message = refusal(f'state:\n  "{name}": echo 1\n')
    assert line_in(message) == 2
    assert "name" in message


def test_the_limit_on_size():
    text = "state: {q: echo 1}\n#".ljust(1024 * 1024, "x")
    Path("graft.yaml").write_text(text)
    assert list(config.load(Path("graft.yaml")).queries) == ["q"]
    assert "1 MiB" in refusal(text + "x")


def test_an_alias_bomb():
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 30)]
    assert "100,000" in refusal("\n".join(["l0: &l0 x", *levels, "state: {q: echo 1}"]))


def test_an_anchor_that_holds_itself():
    assert "graft.yaml" in refusal("state: &s\n  q: {<<: *s, run: echo 1}\n")


def test_nesting_deep_enough_to_overflow_a_stack():
    assert "100 levels" in refusal("state: {q: echo 1}\ndeps: " + "[" * 200_000 + "]" * 200_000)


def test_the_command_reports_a_mistake_and_runs_nothing(repo):
    repo.commit({"graft.yaml": query_with('"timout\\e[2J": 5')})
    message = error_of(repo, "q")
    assert line_in(message) == 4
    assert "timeout" in message
    assert "\x1b" not in message
    assert repo.entries() == []


@pytest.mark.parametrize("form", ["name: {}", "metadata:\n  name: {}"])
@pytest.mark.parametrize("name", ["../../../escaped", "/escaped", "a/../.."])
def test_the_name_of_the_repository_cannot_lead_out_of_the_cache(form, name):
    assert f"'{name}' cannot be the repository's name" in refusal(form.format(name))

"""A graft.yaml means what its author wrote, whatever YAML would make of it."""

import json
from pathlib import Path

import pytest

from graft import config

COVERAGE = "pytest --cov --cov-report=json --quiet | jq '.totals.percent_covered'"
SHORT_EXAMPLE = f"""\
# graft.yaml
state:
  coverage:
    run: "{COVERAGE}"
    cache:
      deterministic: true

  test-results:
    run: "cat test-results.json"
    cache:
      deterministic: true
"""
LONG_EXAMPLE = f"""\
# graft.yaml
name: my-repo
version: "1.0"

dependencies:
  # ... existing dependencies

commands:
  # ... existing commands

state:  # NEW
  coverage:
    run: "{COVERAGE}"
    cache:
      deterministic: true  # cache by commit hash
    timeout: 300  # optional: command timeout in seconds (default: 300)

  test-results:
    run: "pytest --json-report --quiet"
    cache:
      deterministic: true
    timeout: 120  # faster test suite

  dependency-health:
    run: "uv pip list --outdated --format json"
    cache:
      deterministic: false  # Stage 1: treat as deterministic anyway
      # Stage 2+: ttl: 86400
    timeout: 60  # network operations can be faster with good cache
"""


def queries(text, encoding="utf-8"):
    path = Path("graft.yaml")
    path.write_bytes(text.encode(encoding))
    return config.load(path).queries


def test_the_short_example():
    assert [(name, q.run, q.timeout) for name, q in queries(SHORT_EXAMPLE).items()] == [
        ("coverage", COVERAGE, 300),
        ("test-results", "cat test-results.json", 300),
    ]


def test_the_long_example():
    assert [(name, q.timeout, q.deterministic) for name, q in queries(LONG_EXAMPLE).items()] == [
        ("coverage", 300, True),
        ("test-results", 120, True),
        ("dependency-health", 60, False),
    ]


@pytest.mark.parametrize(
    ("written", "seconds"),
    [("45", 45), ("0.5", 0.5), ("'45'", 45), ("30s", 30), ("5m", 300), ("2h", 7200), ("1d", 86400)],
)
def test_durations(written, seconds):
    assert queries(f"state: {{q: {{run: x, timeout: {written}}}}}")["q"].timeout == seconds


@pytest.mark.parametrize("command", ["true", "yes", "1.10", "1:30", "2026-13-45", "0x10"])
def test_a_command_is_text_whatever_it_looks_like(command):
    loaded = queries(f"state:\n  short: {command}\n  long:\n    run: {command}\n")
    assert [query.run for query in loaded.values()] == [command, command]


def test_names_are_plain_names(repo):
    names = ["on", "yes", "true", "1.0", "1", "1.00", "null", "größe", "test:unit", "two words"]
    lines = [f"  {name}: echo {number}\n" for number, name in enumerate(names)]
    repo.commit({"graft.yaml": "state:\n" + "".join(lines)})
    assert [
        row["name"] for row in json.loads(repo.graft("state", "list", "--json").stdout)
    ] == names
    assert (repo.data("1.0"), repo.data("größe")) == (3, 7)


def test_what_belongs_to_other_tools_is_passed_over():
    text = """
        apiVersion: graft/v0
        released: 2026-13-45
        deps: {kb: "https://example.com/kb.git#main"}
        changes: {v1.0: {type: feature}}
        sequences: [!custom a, b]
        metadata: {description: no name here}
        commands:
          test: {run: make test, args: [{name: x}], description: Tests}
        state:
          q: {run: echo 1, entity: {key: id}}
    """
    assert queries(text)["q"].run == "echo 1"


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "---\n", "state:\n", "state: {}\nchecks:"])
def test_empty_files_and_sections(text):
    assert not queries(text)


def test_empty_sections_of_a_query():
    query = queries("state:\n  q:\n    run: echo 1\n    env:\n    cache:\n")["q"]
    assert (dict(query.env), query.deterministic) == ({}, True)


def test_anchors_and_merges():
    text = """
        x-slow: &slow {timeout: 1h, run: echo 0}
        x-quick: &quick {timeout: 5}
        state:
          a: &a {run: echo 1, <<: *slow}
          b: *a
          c: {<<: [*quick, *slow]}
    """
    loaded = [(query.run, query.timeout) for query in queries(text).values()]
    assert loaded == [("echo 1", 3600), ("echo 1", 3600), ("echo 0", 5)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_files_saved_on_windows(encoding):
    text = "state:\r\n  größe:\r\n    run: |\r\n      cd src\r\n      echo 1\r\n"
    assert queries(text, encoding)["größe"].run == "cd src\necho 1\n"

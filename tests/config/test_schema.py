"""The JSON Schema for editors knows the parser's keys, and judges files as the parser does."""

import json
import subprocess
import sys
from importlib import resources
from pathlib import Path

import jsonschema
import pytest
import yaml

from graft import config
from graft.config.checks import KEYS as CHECK_KEYS
from graft.config.queries import CACHE_KEYS, KEYS
from graft.errors import ConfigError
from tests.support import ROOT

SCHEMA = json.loads((resources.files("graft.config") / "graft.schema.json").read_text())
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)
QUERY, CACHE, CHECK = (
    SCHEMA["definitions"][name]["properties"] for name in ("query", "cache", "check")
)


def query(body):
    return f"commands: {{test: {{run: x, other: 1}}}}\nstate:\n  part: x\n  q: {body}\n"


def keys(*texts):
    return [query(f"{{run: x, {text}}}") for text in texts]


def checks(*texts):
    return [f"{query('x')}checks:\n  c: {{{text}}}\n" for text in texts]


def limits(*texts):
    return checks(*(f"query: q, {text}" for text in texts))


GOOD = [
    "",
    "state:\ncommands:\n",
    "name: app\napiVersion: v0\ndeps: [a]\nmetadata: {name: app, owner: me}",
    "state: {größe: echo 1, '1.0': echo 1}",
    query("echo 1"),
    query("{source: 'command:test'}"),
    query("{compose: [part]}"),
    query("{compose: part, jq: .part}"),
    *keys("compose: [part]", "description: Text", "description: ", "entity: [any, thing]"),
    *keys("shell: bash -eu", "shell: [bash, -eu]", "env: {A: 1, B: text}", "setup: make"),
    *keys("exit_codes: [0, 255]", "exit_codes: 1", "jq: .a", "schema: {type: object}"),
    *keys("schema: schema.json", "timeout: 0.5", "timeout: '30'", "timeout: 1h30m", "cache: "),
    *keys("cache: {deterministic: false, ttl: 1d}", "cache: {deterministic: 'no', ttl: 0}"),
    *keys("cache: {inputs: ['**/*.py', '!docs/**']}", "cache: {inputs: src}"),
    *keys("cache: {env: [CC], tools: [schema.json]}"),
    *keys("keep: .venv", "keep: [.venv, web/node_modules/, ./target, .github]", "keep: []"),
    "checks:",
    *limits("max: 500", "min: -0.5, max: '1e3'", "max_increase: 0, max_decrease: 2.5%"),
    *limits("value: .findings, description: Text, max: 0, min: "),
]
BAD = [
    "[]",
    "name: [a]",
    "state: [a]",
    "state: {a/b: echo 1}",
    "state: {'..': echo 1}",
    *map(query, ["", "[x]", "{}", "{run: }", "{run: ' '}", "{run: [x]}", "{jq: .}"]),
    *map(query, ["{source: test}", "{compose: []}", "{compose: {part: 1}}"]),
    *keys("rnu: x", "source: 'command:test'", "description: [a]", "shell: []", "jq: {a: b}"),
    *keys("env: [A]", "env: {A=B: c}", "env: {A: [b]}", "setup: [make]"),
    *keys("exit_codes: []", "exit_codes: [256]", "exit_codes: [one]"),
    *keys("timeout: 0", "timeout: 0s", "timeout: -1", "timeout: soon", "cache: true"),
    *keys("cache: {tll: 1d}", "cache: {ttl: 1y}", "cache: {ttl: -1}"),
    *keys("cache: {deterministic: maybe}", "cache: {inputs: {a: b}}", "cache: {inputs: [[a]]}"),
    *keys("cache: {env: [A=B]}", "cache: {env: {A: b}}", "cache: {tools: {a: b}}"),
    *keys("keep: {a: b}", "keep: ['*.o']", "keep: ../a", "keep: /a", "keep: .", "keep: a/.git"),
    "checks: [a]",
    *checks("", "max: 1", "query: q", "query: [q], max: 1", "query: , max: 1"),
    *limits("max: ", "max: 2%", "min: few", "max: true", "max_increase: '%'", "max: [1]"),
    *limits("max: 1, mni: 0", "max: 1, value: [a]"),
]


def load(text):
    Path("schema.json").write_text("{}")
    Path("graft.yaml").write_text(text, encoding="utf-8")
    return config.load("graft.yaml")


def test_it_is_a_schema():
    VALIDATOR.check_schema(SCHEMA)


def test_it_has_the_keys_of_the_parser():
    assert set(QUERY) == set(KEYS)
    assert set(CACHE) == set(CACHE_KEYS)
    assert set(CHECK) == set(CHECK_KEYS)


def test_every_key_is_described():
    for keys in (SCHEMA["properties"], QUERY, CACHE, CHECK):
        assert [name for name, key in keys.items() if not key.get("description")] == []


@pytest.mark.parametrize("text", GOOD)
def test_both_accept(text):
    load(text)
    VALIDATOR.validate(yaml.safe_load(text))


@pytest.mark.parametrize("text", BAD)
def test_both_refuse(text):
    with pytest.raises(ConfigError):
        load(text)
    assert not VALIDATOR.is_valid(yaml.safe_load(text))


def test_the_schema_and_the_lists_of_keys_are_up_to_date(tmp_path):
    subprocess.run([sys.executable, ROOT / "man/generate_keys.py", tmp_path / "out"], check=True)
    for name in "graft/config/graft.schema.json", "man/graft.yaml.5", "docs/config.md":
        written = (tmp_path / "out" / name).read_text()
        assert written == (ROOT / name).read_text(), "run `make generate`"
        assert all(key in written for key in [*KEYS, *CACHE_KEYS, *CHECK_KEYS]), name

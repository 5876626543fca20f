"""Input past a limit is refused by name, and large input within it is read, under caps."""

import json
import os
import resource
import subprocess

import pytest

from tests.support import GRAFT

GRAPH = ".claude/state/dependency-graph.json"
TASKS = "openspec/changes/c/tasks.md"


def capped(repo, *args, memory=512 << 20, stdin=subprocess.DEVNULL):
    """The cap on processor time ends a runaway, and does not depend on the machine's load."""

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    done = subprocess.run(
        [GRAFT, *args], cwd=repo.path, stdin=stdin, capture_output=True, text=True, preexec_fn=cap
    )
    assert done.returncode in (0, 1), done.stderr
    assert "Traceback" not in done.stderr
    return done


def repeated(template, count, separator=""):
    return separator.join(template.replace("#", str(number)) for number in range(count))


def bomb(level):
    levels = (f"a{n + 1}: &a{n + 1} {level.replace('#', f'*a{n}')}\n" for n in range(40))
    return "a0: &a0 {k: v}\n" + "".join(levels) + "state: *a40\n"


def sparse(repo, name):
    repo.write({name: ""})
    os.truncate(repo.path / name, 1 << 30)


REFUSED = {
    "nodes": ("a: [" + "1," * 100_000 + "]", "100,000 nodes"),
    "aliases": (bomb("[#, #, #]"), "100,000 nodes"),
    "merges": (bomb("{<<: [#, #, #]}"), "100,000 nodes"),
    "a repeated text": (
        f"x: &x {'a' * 500_000}\nstate: {{q: {{run: x, schema: [{'*x,' * 50_000}]}}}}",
        "100,000 nodes",
    ),
    "depth": ("{a: " * 200_000, "100 levels"),
    "shell": (f"state: {{q: {{run: x, shell: {'a' * 900_000}}}}}", "4,096 characters"),
}


@pytest.mark.parametrize(("text", "limit"), REFUSED.values(), ids=REFUSED)
def test_graft_yaml(repo, text, limit):
    repo.commit({"graft.yaml": text})
    assert f"limit of {limit}" in capped(repo, "state", "list").stderr


@pytest.mark.parametrize(
    ("name", "command", "limit"),
    [
        ("graft.yaml", "state list", "1 MiB"),
        ("workspace.yaml", "workspace list", "1 MiB"),
        (TASKS, "task list", "16 MiB"),
        (GRAPH, "task list", "16 MiB"),
        (".claude/settings.json", "hook install", "16 MiB"),
    ],
)
def test_a_file_larger_than_memory(repo, name, command, limit):
    repo.commit()
    sparse(repo, name)
    assert f"limit of {limit}" in capped(repo, *command.split()).stderr


@pytest.mark.parametrize(
    ("query", "limit"),
    [
        ("yes", "256 MiB"),
        ("head -c 5000000 /dev/zero | tr '\\0' '['", "1,000 levels"),
        ({"run": "echo " + "9" * 5000, "schema": {"minimum": 0}}, "4,000 digits"),
    ],
    ids=["size", "depth", "digits"],
)
def test_output(repo, query, limit):
    repo.define({"q": query})
    repo.commit()
    done = capped(repo, "state", "query", "q", memory=1 << 30)
    assert done.returncode == 1
    assert limit in done.stderr


def test_a_deep_state_file(repo):
    repo.write({GRAPH: "[" * 5_000_000})
    assert "limit of 1,000 levels" in capped(repo, "task", "list").stderr


def test_a_long_request_is_refused_and_the_next_one_answered(repo, tmp_path):
    repo.define({"q": "echo 7"})
    repo.commit()
    with (tmp_path / "requests").open("w+b") as requests:
        requests.write(b"qqqq")
        requests.seek(300 << 20)
        requests.write(b"\nq\n")
        requests.seek(0)
        done = capped(repo, "state", "batch", stdin=requests, memory=300 << 20)
    refused, answered = map(json.loads, done.stdout.splitlines())
    assert "limit of 4,096 characters" in refused["error"]
    assert answered["data"] == 7


LARGE = {
    "merges": f"<<: [{repeated('{k#: 1}', 33_000, ',')}]\nstate: {{q: echo 7}}",
    "commands": f"commands: {{{repeated('c#: x', 9000, ',')}}}\n"
    f"state: {{{repeated('q#: {source: command:c#}', 9000, ',')}, q: echo 7}}",
    "braces": f"state: {{q: echo 7, r: {{run: x, cache: {{inputs: '{'{' * 900_000}'}}}}}}",
}


@pytest.mark.parametrize("text", LARGE.values(), ids=LARGE)
def test_a_large_graft_yaml_is_read(repo, text):
    repo.commit({"graft.yaml": text})
    assert capped(repo, "state", "query", "q", "--jq", ".").stdout == "7\n"


def test_each_of_many_cycles_loses_its_first_edge(repo):
    tasks = {str(number): {"depends_on": [str(number ^ 1)]} for number in range(10_000)}
    repo.write({GRAPH: json.dumps({"tasks": tasks})})
    assert capped(repo, "task", "next").returncode == 0
    order = json.loads((repo.path / GRAPH).read_bytes())["execution_order"]
    assert order == [str(number) for first in (0, 1) for number in range(first, 10_000, 2)]

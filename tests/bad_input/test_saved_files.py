"""Files as people save them read like clean ones, or get a message that names the cause."""

import json
import subprocess

import pytest

from graft import config
from graft.errors import ConfigError
from tests.support import GRAFT

WORD = "café 检查 ошибка"
FORMS = {
    "a mark and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16 and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "bare UTF-16": lambda text: text.encode("utf-16-be"),
    "tabs and spaces": lambda text: text.replace(": ", ":\t ").replace("\n", "  \n").encode(),
}
GRAFT_YAML = f"""\
state:
  lint:
    description: {WORD}
    run: cat output.json
    schema: schema.json
checks:
  few: {{query: lint, value: .n, max: 2}}
"""
GRAPH = ".claude/state/dependency-graph.json"


@pytest.fixture(params=FORMS.values(), ids=FORMS)
def saved(request):
    return request.param


def as_json(value):
    return json.dumps(value, indent="\t", ensure_ascii=False) + "\n"


def test_queries(repo, saved):
    data = {"n": 3, "name": WORD}
    files = {
        "graft.yaml": GRAFT_YAML,
        "output.json": as_json(data),
        "schema.json": as_json({"properties": {"name": {"const": WORD}}}),
        "workspace.yaml": f"repositories:\n  - path: .\n    tags: [{WORD}]\n",
    }
    repo.commit({name: saved(text) for name, text in files.items()})
    read = config.load(repo.path / "graft.yaml")
    assert (read.queries["lint"].description, read.checks["few"].limits) == (WORD, {"max": "2"})
    rows = repo.graft("workspace", "query", "lint", "--tag", WORD, "--format", "jsonl").stdout
    assert json.loads(rows)["data"] == data
    requests = saved("lint\n lint \t HEAD\n")
    done = subprocess.run(
        [GRAFT, "state", "batch"], cwd=repo.path, input=requests, capture_output=True, check=True
    )
    assert [json.loads(line)["data"] for line in done.stdout.splitlines()] == [data, data]


def test_work_state(repo, saved):
    files = {
        "openspec/changes/c/tasks.md": f"- [ ] 1 First\n\tDepends on: 2\n-\t[ ]  2\t{WORD}\n",
        GRAPH: as_json({"tasks": {"a": {"status": "blocked", "description": WORD}}}),
        ".claude/state/w.json": as_json({"status": "paused", "next_steps": [WORD]}),
        ".claude/settings.json": as_json({"model": WORD}),
    }
    repo.write({name: saved(text) for name, text in files.items()})
    task = json.loads(repo.graft("task", "next", "--json").stdout)
    assert (task["id"], task["description"]) == ("c/2", WORD)
    assert json.loads((repo.path / GRAPH).read_bytes())["tasks"]["a"]["description"] == WORD
    assert json.loads(repo.graft("workflow", "show", "w", "--json").stdout)["next_steps"] == [WORD]
    repo.graft("hook", "install")
    assert json.loads((repo.path / ".claude/settings.json").read_bytes())["model"] == WORD


@pytest.mark.parametrize("space", "\xa0\u2003\u3000")
@pytest.mark.parametrize("text", ["state:\n__q: echo 1\n", "name: a\nstate_: {q: echo 1}\n"])
def test_a_space_that_only_looks_like_one_is_named(tmp_path, text, space):
    (path := tmp_path / "graft.yaml").write_bytes(text.replace("_", space).encode())
    with pytest.raises(ConfigError, match=rf"graft.yaml:2: .*U\+{ord(space):04X}"):
        config.load(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [('{"status": "café"}'.encode("cp1252"), "not UTF-8"), (b'{\n"a": 1\n"b": 2}', "line 3")],
)
def test_a_broken_state_file_is_reported_with_its_cause(repo, content, cause):
    repo.write({".claude/state/w.json": content})
    assert cause in repo.graft("workflow", "show", "w", status=1).stderr
    assert (repo.path / ".claude/state/w.json.corrupt").read_bytes() == content


def test_a_status_in_another_spelling(repo):
    tasks = {"a": {"status": " Completed"}, "b": {"status": "In progress"}}
    repo.write({GRAPH: as_json({"tasks": tasks | {"c": {"status": "PENDING", "depends_on": "a"}}})})
    assert json.loads(repo.graft("task", "next", "--json").stdout)["id"] == "c"
    assert "already claimed" in repo.graft("task", "start", "b", status=1).stderr


def test_the_numbers_of_other_settings_stay_exact(repo):
    numbers = ["1e999", "0.12345678901234567890123", "9" * 5000]
    repo.write({".claude/settings.json": f'{{"own": [{", ".join(numbers)}]}}'})
    repo.graft("hook", "install")
    written = (repo.path / ".claude/settings.json").read_bytes()
    assert json.loads(written, parse_float=str, parse_int=str)["own"] == numbers

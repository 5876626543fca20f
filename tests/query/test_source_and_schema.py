"""Queries that borrow a command, and results that are held to a JSON Schema."""

import http.server
import json
import threading

import pytest

from tests.fastpath.receipts import fast_hit
from tests.query.helpers import READ, error_of, start_with, two_commits
from tests.support import COUNT

INTEGER = {"type": "integer"}


def test_source_takes_run_env_and_working_dir_at_every_commit(repo):
    run = COUNT + 'echo "[$N, $(cat value.json)]"'
    command = {"run": run, "working_dir": "backend", "env": {"N": "7"}, "description": "Tests"}
    state = {"q": {"source": "command:test"}}
    repo.define(state, commands={"test": command})
    old = repo.commit({"backend/value.json": "1"})
    repo.commit({"backend/value.json": "2"})

    assert repo.data("q") == [7, 2]
    fast_hit(repo, "state", "query", "q")
    assert repo.data("q", "--commit", old) == [7, 1]
    assert repo.runs() == 2

    repo.define(state, commands={"test": {**command, "env": {"N": "8"}}})
    done = repo.graft("state", "query", "q", "--commit", old, "--allow-dirty", "-v")
    assert json.loads(done.stdout)["data"] == [8, 1]
    assert "env" in done.stderr


def test_a_missing_working_dir_is_named(repo):
    command = {"run": "echo 1", "working_dir": "backend"}
    repo.define({"q": {"source": "command:test"}}, commands={"test": command})
    repo.commit()

    assert "backend" in error_of(repo, "q")


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("source: 'command:tset'", "tset"),
        ("source: 'script:test'", "command:"),
        ("source: 'command:test', run: echo 1", "source"),
        ("run: echo 1, schema: {type: whole}", "whole"),
        ("run: echo 1, schema: absent.json", "absent.json"),
        ("run: echo 1, schema: broken.json", "broken.json"),
        ("run: echo 1, schema: {$ref: '#/$defs/absent'}", "absent"),
    ],
)
def test_a_bad_source_or_schema_is_an_error_with_its_line(repo, keys, cause):
    text = f"commands:\n  test: {{run: echo 1}}\nstate:\n  q: {{{keys}}}\n"
    repo.commit({"graft.yaml": text, "broken.json": '{"type": ['})

    message = error_of(repo, "q")

    assert "graft.yaml:4" in message
    assert cause in message


def test_a_violation_names_its_path_and_is_not_cached(repo):
    schema = {"properties": {"suites": {"items": {"properties": {"failed": INTEGER}}}}}
    repo.define({"q": {"run": READ, "schema": schema}})
    repo.commit({"value.json": '{"suites": [{"failed": 0}, {"failed": "many"}]}'})

    assert "suites[1].failed" in error_of(repo, "q")
    assert repo.entries() == []


def test_the_schema_sees_what_jq_made_and_a_hit_is_fast(repo):
    start_with(repo, {"run": READ, "jq": "{n: .}", "schema": {"type": "object", "required": ["n"]}})

    assert repo.data("q") == {"n": 1}
    fast_hit(repo, "state", "query", "q")
    assert repo.runs() == 1


def test_a_composed_result_is_checked_too(repo):
    start_with(repo, top={"compose": ["q"], "schema": {"required": ["wanted"]}})

    assert "wanted" in error_of(repo, "top")


def test_todays_schema_file_holds_for_old_commits_and_cached_results(repo):
    old, _ = two_commits(repo, {"run": READ, "schema": "schema.json"})
    repo.write({"schema.json": json.dumps(INTEGER)})
    assert repo.data("q", "--commit", old) == 1

    repo.write({"schema.json": '{"type": "string"}'})

    assert "string" in error_of(repo, "q", "--commit", old)


def test_a_remote_ref_is_never_fetched(repo):
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/schema.json"
        start_with(repo, {"run": READ, "schema": {"$ref": address}})
        try:
            message = error_of(repo, "q")
        finally:
            server.shutdown()

    assert address in message
    assert requests == []

"""`graft state batch`: one line out for each line in."""

import json
import select
import subprocess
import time

import pytest

from tests.query.helpers import READ, start_with, two_commits
from tests.support import COUNT


def batch(repo, *lines, **options):
    done = repo.graft("state", "batch", input="\n".join(lines), **options)
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.fixture
def ask(repo):
    """Sends one request to a running batch, and waits for its answer."""
    processes = []

    def ask(request):
        if not processes:
            processes.append(repo.start("state", "batch", stdin=subprocess.PIPE))
        (process,) = processes
        print(request, file=process.stdin, flush=True)
        assert select.select([process.stdout], [], [], 30)[0], "the answer was not flushed"
        answer = json.loads(process.stdout.readline())
        return answer.get("data", answer)

    yield ask
    for process in processes:
        assert "Traceback" not in process.communicate(timeout=30)[1]


def test_answers_are_the_envelopes_of_query_even_in_a_dirty_tree(repo):
    old, head = two_commits(repo)
    repo.write({"value.json": "[\n3\n]"})
    before = repo.snapshot()

    answers = batch(repo, f"q {old}", "q", f"q\t{head[:8]}\r", "q HEAD~1")

    assert [answer["data"] for answer in answers] == [1, [3], 2, 1]
    assert answers[:2] == [repo.query("q", "--commit", old), repo.query("q")]
    assert repo.runs() == 3
    assert repo.snapshot() == before


def test_a_bad_line_gets_an_error_line_and_the_stream_goes_on(repo):
    start_with(repo, failing="echo no luck >&2; exit 1")
    causes = {"absent": "absent", "q nowhere": "nowhere", "failing": "no luck"}
    malformed = ["q HEAD extra", "", "q a\0b", "\udcff"]

    *errors, last = batch(repo, *causes, *malformed, "q")

    assert [set(error) for error in errors] == [{"error", "request"}] * 7
    for error, (request, cause) in zip(errors, causes.items(), strict=False):
        assert error["request"] == request
        assert cause in error["error"]
    assert last["data"] == 1


def test_a_command_cannot_read_the_requests(repo):
    start_with(repo, greedy="wc -c")

    answers = batch(repo, "greedy", *["q HEAD"] * 2000)

    assert [answer["data"] for answer in answers] == [0] + [1] * 2000


def test_edits_commits_and_moved_refs_are_seen(repo, ask):
    start_with(repo)
    repo.git("tag", "mark")
    assert [ask("q"), ask("q"), ask("q HEAD"), ask("q mark")] == [1, 1, 1, 1]

    repo.write({"value.json": "2"})
    assert [ask("q"), ask("q HEAD")] == [2, 1]

    head = repo.commit({"value.json": "3"})
    repo.git("tag", "--force", "mark")
    assert [ask("q"), ask("q HEAD"), ask("q mark"), ask(f"q {head}")] == [3, 3, 3, 3]
    assert repo.runs() == 3


def test_changes_to_the_definition_and_its_tools_are_seen(repo, ask):
    old, _ = two_commits(repo)
    assert [ask(f"q {old}"), ask(f"q {old}")] == [1, 1]

    repo.write({"graft.yaml": "state: ["})
    assert "graft.yaml" in ask(f"q {old}")["error"]

    repo.define({"q": {"run": 'cat "$GRAFT_ROOT/tool"', "cache": {"tools": ["tool"]}}})
    for value in (5, 6):
        repo.write({"tool": str(value)})
        assert [ask(f"q {old}"), ask(f"q {old}")] == [value, value]


def test_invalidation_and_expiry_are_seen(repo, ask):
    head = start_with(repo, READ, brief={"run": COUNT + "echo 1", "cache": {"ttl": 1}})
    for name in ("q", "q", "brief", "brief"):
        ask(f"{name} {head}")
    brief = repo.runs("brief")  # 1, or 2 if a slow machine has let it expire already

    repo.graft("state", "invalidate", "q")
    time.sleep(1.1)

    assert [ask(f"q {head}"), ask(f"brief {head}")] == [1, 1]
    assert (repo.runs("q"), repo.runs("brief")) == (2, brief + 1)


def test_a_changed_git_setting_reaches_the_next_checkout(repo):
    repo.define({"size": "wc -c < text"})
    for _ in range(3):
        repo.commit({"text": "1\n"})
    sizes = []
    with repo.start("state", "batch", stdin=subprocess.PIPE) as batch:
        for back, autocrlf in ((1, "true"), (2, "false")):
            repo.git("config", "core.autocrlf", autocrlf)
            print(f"size HEAD~{back}", file=batch.stdin, flush=True)
            sizes.append(json.loads(batch.stdout.readline())["data"])
    assert sizes == [3, 2]

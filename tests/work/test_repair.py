"""`graft resume` and `graft doctor` on state that is damaged, gone or someone else's."""

import json
import shutil

import pytest

from tests.work.helpers import (
    ask,
    put,
    state,
    stored,
    tree,
)

pytestmark = pytest.mark.usefixtures("in_process")


FIXED = [
    "current-task.json",
    "dependency-graph.json",
    "feedback-log.json",
    "worktrees.json",
    "context/shared.json",
    "context/login.json",
    "last-completion.json",
]


@pytest.fixture
def busy(repo):
    repo.commit({"openspec/changes/login/tasks.md": "- [x] 1.1 a\n- [ ] 1.2 b\n- [ ] 1.3 c\n"})
    repo.graft("worktree", "add", "login")
    repo.graft("task", "start", "login/1.2", "--by", "ann")
    return repo


def assert_rebuilt(report):
    assert (report["tasks"]["completed"], report["tasks"]["total"]) == (1, 3)
    assert [each["branch"] for each in report["worktrees"]] == ["login"]


def test_each_corrupt_file_is_kept_logged_and_rebuilt(busy):
    for name in [*FIXED, "ship.json"]:
        put(busy, {name: b'{"cut": '})
        report = ask(busy, "resume")
        assert_rebuilt(report)
        assert [each["id"] for each in report["tasks"]["in_progress"]] == ["login/1.2"], name
        assert (state(busy) / f"{name}.corrupt").read_bytes() == b'{"cut": '
        assert [line.split(":")[0] for line in report["lost"]] == [name]
        log = map(json.loads, (state(busy) / "log.jsonl").read_text().splitlines())
        assert ("corrupt", name) in [(each["event"], each["subject"]) for each in log]
    assert ask(busy, "resume")["drift"] == []


def test_a_corrupt_worktree_file_and_log(busy):
    busy.write({"../app-login/.claude/worktree-state.json": b"<<<<<<< HEAD"})
    put(busy, {"log.jsonl": b'{"event": "mine"}\n\xff\n'})
    assert_rebuilt(ask(busy, "resume"))
    assert (state(busy) / "worktree-state.json.corrupt").read_bytes() == b"<<<<<<< HEAD"
    assert (state(busy) / "log.jsonl.corrupt").read_bytes().endswith(b"\xff\n")
    assert (state(busy) / "log.jsonl").read_text().startswith('{"event": "mine"}\n{')


def test_the_whole_directory_is_lost(busy):
    shutil.rmtree(state(busy))
    report = ask(busy, "resume")
    assert_rebuilt(report)
    assert "cannot be brought back" in report["lost"][0]


def test_damaged_copies_are_numbered(repo):
    for content in (b"", b"\xff\xfe{"):
        put(repo, {"w.json": content})
        repo.graft("resume")
    kept = {path.name: path.read_bytes() for path in state(repo).glob("w.json*")}
    assert kept == {"w.json.corrupt": b"", "w.json.corrupt.1": b"\xff\xfe{"}


@pytest.mark.parametrize("data", [[1], None, {"status": "active", "customers": ["ann"]}])
def test_foreign_json_is_reported_and_left_alone(repo, data):
    names = [*FIXED, "mine.json"]
    put(repo, dict.fromkeys(names, data) | {"notes.txt": b"mine"})
    report = ask(repo, "resume")
    assert sorted(note["subject"] for note in report["notes"]) == sorted(names)
    assert ask(repo, "tidy", "--idle", "0s")["archived"] == []
    assert "no workflow" in repo.graft("workflow", "start", "mine", status=1).stderr
    assert [stored(repo, name) for name in names] == [data] * len(names)
    assert (state(repo) / "notes.txt").read_bytes() == b"mine"
    repo.graft("feedback", "add", "x")
    assert stored(repo, "feedback-log.json.kept") == data


def test_a_file_over_the_limit_is_refused_and_blocks_nothing_else(repo):
    big = b'{"workflow": "big"}' + b" " * (16 << 20)
    put(repo, {"big.json": big, "feedback-log.json": big, "w.json": {"workflow": "w"}})
    assert "limit of 16 MiB" in repo.graft("workflow", "show", "big", status=1).stderr
    report = ask(repo, "resume")
    assert [view["name"] for view in report["workflows"]] == ["w"]
    assert ["limit of 16 MiB" in note["detail"] for note in report["notes"]] == [True, True]
    assert (state(repo) / "feedback-log.json").stat().st_size == len(big)


def test_doctor_changes_nothing_without_repair(busy):
    put(busy, {"feedback-log.json": b"{", "log.jsonl": b"?\n"})
    for name in ("feedback-log.json", "log.jsonl", "worktrees.json"):
        (state(busy) / name).chmod(0o644)
    (state(busy) / ".gitignore").unlink()
    before = tree(busy.path.parent)
    problems = {(row["event"], row["subject"]) for row in ask(busy, "doctor", status=3)}
    assert problems == {
        ("corrupt", "feedback-log.json"),
        ("corrupt", "log.jsonl"),
        ("permissions", ".gitignore"),
        ("permissions", "feedback-log.json, log.jsonl, worktrees.json"),
    }
    assert tree(busy.path.parent) == before
    busy.graft("doctor", "--repair")
    assert (state(busy) / "worktrees.json").stat().st_mode == 0o100600
    assert ask(busy, "doctor") == []


def test_looking_creates_nothing(repo):
    for command in ("doctor", "tidy", "workflow list", "feedback list", "context show"):
        repo.graft(*command.split())
    assert not (repo.path / ".claude").exists()


@pytest.mark.parametrize("odd", [True, "a\0\ud800", [[], None], {"a": {}}], ids=ascii)
def test_odd_types_inside_the_fixed_files(busy, odd):
    def odd_in(fields):
        return dict.fromkeys(fields.split(), odd)

    task = odd_in("status description depends_on blocks assigned_to worktree output")
    worktree = odd_in("path branch mr status created lastActivity lastVerified")
    entry = odd_in("id timestamp pattern status affected_worktrees applied_in")
    files = {
        "current-task.json": odd_in("task_id change_name description status assigned_to"),
        "dependency-graph.json": {"tasks": {"mine": task, "login/1.3": task, "bare": odd}},
        "worktrees.json": {"worktrees": {"mine": worktree, "bare": odd}},
        "feedback-log.json": {"entries": [entry, odd], "last_id": odd},
        "context/shared.json": {"user_preferences": {"discovered": odd}},
    }
    put(busy, files)
    assert "login/1.2" in busy.graft("resume").stdout
    assert ask(busy, "tidy")["pruned_feedback"] == []
    shared = ask(busy, "context", "add", "--preference", "tabs")["shared"]
    assert shared["user_preferences"]["discovered"][-1]["preference"] == "tabs"


def test_a_file_in_the_place_of_a_directory_does_not_stop_resume(repo):
    put(repo, {"context": b"mine"})
    [note] = ask(repo, "resume")["notes"]
    assert "context is not a directory" in note["detail"]
    assert (state(repo) / "context").read_bytes() == b"mine"

"""Workflows, whether graft wrote them or a person did."""

import json
import resource
import subprocess

import pytest

from tests.support import Repo, graft, require
from tests.work.state_files import ask, load, put, state, tree

TOKEN = "ghp_" + "a1" * 18


def test_an_interrupted_workflow_is_resumed_and_finished(repo):
    repo.commit({"a": "0"})
    repo.graft("workflow", "start", "ship", "--phases", 5, "--set", "tests_passed=12")
    repo.graft("workflow", "update", "ship", "--phase", 3, "--next", "write docs")
    repo.commit({"a": "1"})
    repo.commit({"b": "2"})
    for command in (["resume"], ["hook", "run"], ["workflow", "resume", "ship"]):
        shown = repo.graft(*command).stdout
        for fact in ("ship: phase 3 of 5", "next: write docs", "HEAD moved by 2 commits"):
            assert fact in shown
    one_liner = """jq -r 'select(.phase_status == "in_progress").workflow' .claude/state/*.json"""
    require("jq")
    assert subprocess.check_output(one_liner, shell=True, cwd=repo.path) == b"ship\n"

    repo.graft("workflow", "finish", "ship", "--summary", "shipped")
    done = load(repo, "last-completion.json")
    expected = {"command": "ship", "status": "success", "summary": "shipped", "tests_passed": 12}
    expected |= {"phases_completed": 5, "commits_created": 2, "files_modified": 2}
    assert {key: done[key] for key in expected} == expected
    assert not (state(repo) / "ship.json").exists()
    assert "is archived" in repo.graft("workflow", "resume", "ship", status=1).stderr
    [archived] = ask(repo, "workflow", "list", "--archived")
    assert (archived["name"], archived["status"]) == ("ship", "completed")
    assert repo.git("status", "--porcelain") == ""


def test_agents_pausing_refusals_and_failure(repo):
    repo.graft("workflow", "start", "ship", "--phases", 3)
    view = ask(repo, "workflow", "update", "ship", "--agent", "a=completed", "--agent", "b=pending")
    counts = [view[f"agents_{kind}"] for kind in ("total", "completed", "in_progress", "pending")]
    assert counts == [2, 1, 0, 1]
    assert ask(repo, "workflow", "pause", "ship")["phase_status"] == "paused"
    before = tree(state(repo))
    for args, cause in (
        (["start", "ship"], "already exists, and is paused"),
        (["update", "ship", "--phase", 4], "has 3 phases"),
        (["show", "shipp"], "Nearest: ship"),
    ):
        assert cause in repo.graft("workflow", *args, status=1).stderr
    assert tree(state(repo)) == before
    assert ask(repo, "workflow", "finish", "ship", "--error", "--discard")["status"] == "error"
    assert list(state(repo).rglob("ship*")) == []


def test_the_checkpoint_is_compared_in_the_worktree_where_it_was_taken(repo):
    repo.commit()
    repo.git("worktree", "add", "../side")
    side = Repo(repo.path.parent / "side")
    side.graft("workflow", "start", "ship")
    side.commit()
    assert ask(repo, "workflow", "show", "ship")["moved"]["commits"] == 1


def test_hand_written_files_are_read_in_all_their_forms(repo):
    put(
        repo,
        {
            "status.json": {"status": "in_progress"},
            "phase.json": {"phase_status": "paused", "current_phase": "2", "total_phases": "4"},
            "camel.json": {"currentPhase": 3, "last_update": "2026-01-02"},
            "null.json": {"workflow": "x", "current_phase": None, "last_update": ""},
            "words.json": {"status": "awaiting review", "last_update": "2026-01-02T03:04:05"},
            "bom.json": b'\xef\xbb\xbf{"status": "In Progress", "next_steps": "one"}',
            "midway.json": {"phase_status": "completed", "current_phase": 1, "total_phases": 2},
            "over.json": {"workflow": "over", "status": "done"},
        },
    )
    found = {view["name"]: view for view in ask(repo, "resume")["workflows"]}
    assert {name: (view["status"], view["current_phase"]) for name, view in found.items()} == {
        "status": ("in_progress", None),
        "phase": ("paused", 2),
        "camel": ("in_progress", 3),
        "null": ("in_progress", None),
        "words": ("awaiting review", None),
        "bom": ("in_progress", None),
        "midway": ("in_progress", 1),
    }
    assert found["camel"]["last_update"] == "2026-01-02T00:00:00Z"
    assert found["words"]["last_update"] == "2026-01-02T03:04:05Z"
    assert found["bom"]["next_steps"] == ["one"]


def test_an_update_keeps_what_it_does_not_know(repo):
    own = {"ticket": 10**30, "worktree": "login", "phases_completed": ["design"]}
    put(repo, {"w.json": {"workflow": "w", "context": {"a": 1}, **own}})
    repo.graft("workflow", "update", "w", "--phase", 2, "--set", "b=007", "--set", "c=[1]")
    record = load(repo, "w.json")
    assert {key: record[key] for key in own} == own
    assert record["context"] == {"a": 1, "b": "007", "c": [1]}


def test_context_of_another_form_is_replaced_only_with_a_copy(repo):
    put(repo, {"w.json": {"workflow": "w", "context": "my notes"}})
    assert ask(repo, "workflow", "update", "w", "--set", "a=1")["context"] == {"a": 1}
    assert load(repo, "w.json.kept")["context"] == "my notes"


@pytest.mark.parametrize("odd", [None, True, -1.5, "a\0\ud800", [[], None], {"a": {}}], ids=ascii)
def test_odd_types_in_every_field(repo, odd):
    repo.commit()
    fields = """workflow status phase_status current_phase total_phases started_at last_update
        next_steps context description plan_file phases_completed files_modified agents commit
        branch start_commit checkpoint_in"""
    put(repo, {"w.json": dict.fromkeys(fields.split(), odd)})
    assert "  w: " in repo.graft("resume").stdout
    assert repo.graft("workflow", "show", "w").stdout.startswith("w: ")
    assert ask(repo, "workflow", "finish", "w")["status"] == "success"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("worktrees", "is reserved"),
        ("Last-Completion", "is reserved"),
        ("../out", "cannot name"),
        (".hidden", "cannot name"),
        ("", "cannot name"),
        ("x" * 300, "cannot name"),
    ],
)
def test_reserved_and_escaping_names(repo, name, cause):
    assert cause in repo.graft("workflow", "start", name, status=1).stderr
    assert list(repo.path.rglob("*.json")) == []


@pytest.mark.parametrize(
    "args",
    [
        ["workflow", "start", "w", "--set", f"token={TOKEN}"],
        ["workflow", "start", "w", "--next", f"log in with\n{TOKEN}"],
        ["feedback", "add", "x", "--quote", "-----BEGIN RSA PRIVATE KEY----- abc"],
        ["context", "add", "login", "--note", f"key:\t{TOKEN}"],
    ],
)
def test_credentials_are_refused_and_not_echoed(repo, args):
    error = repo.graft(*args, status=1).stderr
    assert "looks like a credential" in error
    assert TOKEN not in error
    assert not state(repo).exists()


def test_state_is_private(repo):
    repo.graft("workflow", "start", "w")
    repo.graft("workflow", "finish", "w")
    repo.graft("resume")
    modes = {path.stat().st_mode for path in [state(repo), *state(repo).rglob("*")]}
    assert modes == {0o040700, 0o100600}


def test_where_state_lives(repo, tmp_path):
    repo.git("init", "--bare", "../bare.git")
    (plain := tmp_path / "plain").mkdir()
    for cwd, env, directory in (
        (tmp_path / "bare.git", {}, "bare.git/.claude/state"),
        (plain, {}, "plain/.claude/state"),
        (plain, {"CLAUDE_PROJECT_DIR": str(tmp_path / "project")}, "project/.claude/state"),
        (repo.path, {"GRAFT_WORK_DIR": str(tmp_path / "chosen")}, "chosen"),
    ):
        graft("workflow", "start", "w", cwd=cwd, env=env)
        assert (tmp_path / directory / "w.json").is_file()
        report = json.loads(graft("resume", "--json", cwd=cwd, env=env).stdout)
        assert [view["name"] for view in report["workflows"]] == ["w"]
    assert not state(repo).exists()


def test_a_failed_write_is_reported_and_changes_nothing(repo):
    repo.graft("workflow", "start", "w")
    before = tree(state(repo))
    process = repo.start(
        *("workflow", "update", "w", "--phase", 2),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20)),
    )
    assert f"cannot write {state(repo)}/w.json: File too large" in process.communicate()[1]
    assert process.returncode == 1
    assert tree(state(repo)) == before


def test_terminal_escapes_are_spelled_out(repo):
    text = "\x1b[2J\x9b"
    fields = dict.fromkeys(("status", "current_phase", "description", "next_steps"), text)
    entries = [{"id": text, "pattern": text}]
    put(
        repo,
        {
            "w.json": {**fields, "context": {text: [text]}},
            f"{text}.json": [],
            "feedback-log.json": {"entries": entries},
            "context/shared.json": {"common_patterns": {text: text}},
        },
    )
    for command in [
        "resume",
        "workflow list",
        "workflow show w",
        "doctor",
        "feedback list",
        "context show",
    ]:
        done = repo.graft(*command.split())
        assert "\\x1b[2J" in done.stdout
        assert not set(done.stdout + done.stderr) & {"\x1b", "\x9b"}


def test_numbers_that_a_float_would_alter_survive_an_update(repo):
    numbers = ["1e999", "0.12345678901234567890123", "123456789012345678901234567890"]
    path = repo.path / ".claude/state/w.json"
    repo.write({path: f'{{"workflow": "w", "kept": [{", ".join(numbers)}]}}'})
    repo.graft("workflow", "update", "w", "--phase", "2")
    assert f'"kept":[{",".join(numbers)}]' in "".join(path.read_text().split())

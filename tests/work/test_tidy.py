"""`graft tidy`, and the pruning that `graft resume` does."""

import json

import pytest

from tests.work.helpers import ask, days_ago, put, state, stored, tree


def archived(name, days):
    return f"archive/{name}-{days_ago(days, '%Y%m%d')}-000000.json"


@pytest.fixture
def aged(repo):
    repo.commit()
    entries = [
        {"id": "feedback-001", "status": "pending", "timestamp": days_ago(99)},
        {"id": "feedback-002", "status": "applied", "timestamp": days_ago(29)},
        {"id": "feedback-003", "status": "rejected", "timestamp": days_ago(31)},
    ]
    lines = (json.dumps({"timestamp": days_ago(days), "event": f"e{days}"}) for days in (31, 29))
    worktrees = {
        name: {"path": f"../{name}", "status": "abandoned", "lastActivity": days_ago(days)}
        for name, days in (("long", 8), ("lately", 6))
    }
    put(
        repo,
        {
            "idle.json": {"workflow": "idle", "last_update": days_ago(8)},
            "live.json": {"workflow": "live", "last_update": days_ago(6)},
            archived("old", 92): {"workflow": "old"},
            archived("recent", 88): {"workflow": "recent", "last_update": days_ago(200)},
            archived("data", 200): [1],
            "feedback-log.json": {"entries": entries},
            "worktrees.json": {"worktrees": worktrees},
            "log.jsonl": "\n".join(lines).encode(),
        },
    )
    return repo


def test_tidy_does_what_its_dry_run_says(aged):
    before = tree(state(aged))
    planned = ask(aged, "tidy", "--dry-run")
    assert tree(state(aged)) == before
    done = ask(aged, "tidy")
    assert done == planned | {"dry_run": False}
    assert (done["archived"], done["pruned_feedback"]) == (["idle"], ["feedback-003"])
    assert done["pruned_log_lines"] == 1
    assert [each["change"] for each in done["worktrees"]] == ["long"]
    left = sorted(path.name.split("-")[0] for path in (state(aged) / "archive").iterdir())
    assert left == ["data", "idle", "recent"]


@pytest.mark.usefixtures("in_process")
def test_ages_are_flags(aged):
    done = ask(aged, "tidy", "--idle", "5d", "--archived", "300d", "--settled", "40d")
    assert (done["archived"], done["deleted"], done["pruned_feedback"]) == (
        ["idle", "live"],
        [],
        [],
    )


@pytest.mark.usefixtures("in_process")
def test_resume_prunes_but_archives_nothing_and_ids_do_not_return(aged):
    assert [view["name"] for view in ask(aged, "resume")["workflows"]] == ["live", "idle"]
    assert len(stored(aged, "feedback-log.json")["entries"]) == 2
    log = (state(aged) / "log.jsonl").read_text()
    assert ('"e29"' in log, '"e31"' in log) == (True, False)
    assert ask(aged, "feedback", "add", "x")["id"] == "feedback-004"


def test_tidy_tells_of_a_file_that_it_set_aside(repo):
    put(repo, {"w.json": b"{"})
    assert "kept as w.json.corrupt" in repo.graft("tidy").stderr

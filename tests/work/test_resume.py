"""What `graft resume` and `graft doctor` show."""

from tests.support import COUNT
from tests.work.helpers import (
    ask,
    put,
)


def test_broken_definitions_are_for_doctor_and_do_not_stop_resume(repo):
    repo.commit({"graft.yaml": "state: ["})
    assert [row["event"] for row in ask(repo, "doctor", status=3)] == ["config"]
    assert ask(repo, "resume")["queries"] == []


def test_resume_shows_cached_results_and_runs_nothing(repo):
    repo.define({name: {"run": COUNT + "echo '{\"n\": 7}'"} for name in ("asked", "unasked")})
    repo.commit()
    repo.query("asked")
    shown = [(row["name"], row["data"]) for row in ask(repo, "resume")["queries"]]
    assert shown == [("asked", {"n": 7})]
    repo.commit({"a": "1"})
    assert ask(repo, "resume")["queries"] == []
    assert repo.runs() == 1


def test_resume_says_when_it_leaves_out_next_steps(repo):
    put(repo, {"w.json": {"next_steps": list("abcdefg")}})
    assert "next: e\n    and 2 more" in repo.graft("resume").stdout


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

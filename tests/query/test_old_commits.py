"""`--commit`: naming a commit, and running there."""

from pathlib import Path

import pytest

from tests.query.helpers import READ, error_of, filed_under, start_with, two_commits
from tests.support import COUNT

WHERE = (
    """printf '{"cwd": "%s", "root": "%s", "commit": "%s", "query": "%s", "value": %s}' """
    '"$(pwd -P)" "$GRAFT_ROOT" "$GRAFT_COMMIT" "$GRAFT_QUERY" "$(cat value.json)"'
)


def test_an_old_commit_runs_in_a_worktree_that_is_then_removed(repo):
    old, _ = two_commits(repo, 'printf %s "$PWD" > "$HOME/where"; ' + WHERE)
    before = repo.snapshot()
    answer = repo.query("q", "--commit", "HEAD~1")
    assert answer["data"].pop("cwd") == str(repo.path)
    cwd = Path((Path.home() / "where").read_text())
    assert answer["data"] == {"root": str(repo.path), "commit": old, "query": "q", "value": 1}
    assert (answer["metadata"]["commit_hash"], answer["metadata"]["ran"]) == (old, "worktree")
    assert not cwd.exists()
    assert repo.snapshot() == before
    assert repo.entries() == filed_under(repo, old) != []


def test_every_name_of_a_commit_finds_the_same_result(repo):
    old, _ = two_commits(repo)
    repo.git("tag", "-a", "-m", "release", "v1.0", old)
    repo.git("tag", "-a", "-m", "a tag of a tag", "2024", "v1.0")
    repo.git("branch", "release/größe", old)
    for ref in "v1.0", "2024", "release/größe", old[:8]:
        answer = repo.query("q", "-c", ref)
        assert (answer["data"], answer["metadata"]["commit_hash"]) == (1, old), ref
    assert repo.runs() == 1
    assert [entry.stem for entry in repo.entries()] == [old]


def test_head_of_a_clean_tree_runs_in_place(repo):
    start_with(repo)
    assert repo.query("q", "--commit", "main")["metadata"]["ran"] == "in-place"


def test_uncommitted_changes_block_a_run_but_not_a_hit(repo):
    old, _ = two_commits(repo)
    repo.write({"value.json": "3"})
    before = repo.snapshot()
    message = error_of(repo, "q", "--commit", old)
    assert "stash" in message
    assert "--allow-dirty" in message
    assert repo.runs() == 0

    assert repo.data("q", "--commit", old, "--allow-dirty") == 1
    assert (repo.data("q", "--commit", old), repo.runs()) == (1, 1)
    assert repo.snapshot() == before
    assert (repo.path / "value.json").read_text() == "3"


def test_a_refresh_that_is_refused_keeps_the_result(repo):
    old, _ = two_commits(repo)
    repo.query("q", "--commit", old)
    repo.write({"value.json": "3"})
    repo.git("add", "value.json")
    assert "stash" in error_of(repo, "q", "--commit", old, "--refresh")
    assert filed_under(repo, old)


def test_untracked_files_neither_block_nor_reach_the_commit(repo):
    start_with(repo, "ls | wc -l")
    repo.write({"draft.py": ""})
    answer = repo.query("q", "--commit", "HEAD")
    assert (answer["data"], answer["metadata"]["ran"]) == (2, "worktree")


def test_the_definition_is_todays(repo):
    before_graft = repo.commit({"value.json": "7"})
    with_another_definition = start_with(repo, "echo 0")
    repo.define({"q": READ})
    repo.commit({"value.json": "2"})
    assert repo.data("q", "--commit", before_graft) == 7
    assert repo.data("q", "--commit", with_another_definition) == 1


def test_a_graft_yaml_in_a_subdirectory_runs_there_and_has_its_own_results(repo):
    repo.write({"svc/api/value.json": "10", "svc/api/src/main.py": ""})
    repo.define({"q": WHERE})
    repo.write({"svc/api/graft.yaml": (repo.path / "graft.yaml").read_text()})
    old = repo.commit({"value.json": "1"})
    repo.commit({"svc/api/value.json": "20"})

    then = repo.data("q", "--commit", old, cwd="svc/api/src")
    assert (then["value"], then["root"]) == (10, str(repo.path / "svc/api"))
    now = repo.data("q", cwd="svc/api/src")
    assert (now["value"], now["cwd"]) == (20, str(repo.path / "svc/api"))
    assert repo.data("q", "--commit", old, cwd="svc")["value"] == 1


def test_a_commit_without_the_directory_of_graft_yaml_is_an_error(repo):
    old = repo.commit({"value.json": "1"})
    repo.commit({"svc/graft.yaml": "state: {q: cat value.json}", "svc/value.json": "2"})
    before = repo.snapshot()
    assert "svc" in error_of(repo, "q", "--commit", old, cwd="svc")
    assert (repo.entries(), repo.snapshot()) == ([], before)


def test_setup_runs_first_in_worktrees_only_and_is_not_the_result(repo):
    setup = "echo installing; echo $N > value.json"
    old, _ = two_commits(repo, {"run": READ, "setup": setup, "env": {"N": "9"}})
    assert repo.data("q") == 2
    assert repo.data("q", "--commit", old) == 9
    assert filed_under(repo, old)


def test_a_failed_setup_stops_the_query(repo):
    old, _ = two_commits(repo, {"run": COUNT + "echo 1", "setup": "echo no-$((6*7)) >&2; exit 17"})
    before = repo.snapshot()
    message = error_of(repo, "q", "--commit", old)
    assert all(part in message for part in ("setup", "no-42", "17"))
    assert (repo.runs(), repo.entries(), repo.snapshot()) == (0, [], before)


@pytest.mark.parametrize("ref", ["v9.9", "HEAD~5", "HEAD^{tree}", "HEAD~1..HEAD", ""])
def test_what_is_not_one_commit_is_refused(repo, ref):
    two_commits(repo)
    done = repo.graft("state", "query", "q", "--commit", ref, status=1)
    assert done.stderr.startswith("graft: error: ")
    assert f"'{ref}'" in done.stderr
    assert repo.runs() == 0


def test_settings_that_change_line_ends_are_part_of_the_key(repo):
    repo.define({"size": "wc -c < text"})
    old = repo.commit({"text": "1\n", ".gitattributes": "text text\n"})
    repo.commit()
    sizes = []
    for setting in ("core.eol lf", "core.eol crlf", "core.eol lf", "core.autocrlf true"):
        repo.git("config", "--global", *setting.split())
        sizes += (repo.data("size", "--commit", old, "--allow-dirty") for _ in range(2))
    assert sizes == [2, 2, 3, 3, 2, 2, 3, 3]

"""When a result is reused, and where it is kept."""

import json
import re
import stat
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.query.helpers import READ, error_of, filed_under, start_with, two_commits
from tests.support import COUNT, Repo

FULL_PATH = {"GRAFT_NO_RECEIPT": "1"}


def test_a_command_runs_once_for_each_commit(repo):
    first = start_with(repo)
    miss = repo.graft("state", "query", "q")
    hit = repo.graft("state", "query", "q")
    assert json.loads(miss.stdout)["data"] == json.loads(hit.stdout)["data"] == 1
    assert (miss.stderr, hit.stderr, repo.runs()) == ("", "", 1)

    second = repo.commit({"value.json": "2"})
    answer = repo.query("q")
    assert (answer["data"], answer["metadata"]["commit_hash"], repo.runs()) == (2, second, 2)

    repo.git("checkout", "-q", first)
    assert (repo.data("q"), repo.runs()) == (1, 2)


def test_the_layout_and_format_of_the_cache(repo):
    command = """echo noise-$((6 * 7)) >&2; echo '{"percent_covered": 87.5}'"""
    commit = start_with(repo, command)
    before = datetime.now(UTC).replace(microsecond=0)
    printed = repo.query("q")

    [entry] = repo.entries()
    cache = Path.home() / ".cache/graft"
    assert re.fullmatch(rf"[0-9a-f]+/app/state/q/{commit}\.json", str(entry.relative_to(cache)))
    assert isinstance(json.loads((entry.parent.parent / ".metadata.json").read_text()), dict)
    assert "noise-42" not in entry.read_text()
    for document in json.loads(entry.read_text()), printed:
        metadata = document["metadata"]
        assert document["data"] == {"percent_covered": 87.5}
        assert metadata["query_name"] == "q"
        assert metadata["commit_hash"] == commit
        assert metadata["command"] == command
        assert metadata["deterministic"] is True
        assert metadata["ran"] == "in-place"
        assert metadata["dirty"] is False
        assert metadata["format"] == 1
        assert metadata["timestamp"].endswith("Z")
        assert before <= datetime.fromisoformat(metadata["timestamp"]) <= datetime.now(UTC)
    for path in cache, entry:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


def test_the_environment_can_move_the_cache(repo, tmp_path):
    commit = start_with(repo)
    xdg = {"XDG_CACHE_HOME": str(tmp_path / "xdg")}
    repo.query("q", env=xdg)
    repo.query("q", env={**xdg, "GRAFT_CACHE_DIR": str(tmp_path / "own")})
    assert len(list(tmp_path.glob(f"xdg/graft/*/app/state/q/{commit}.json"))) == 1
    assert len(list(tmp_path.glob(f"own/*/app/state/q/{commit}.json"))) == 1
    assert repo.entries() == []


@pytest.mark.parametrize("naming", [{"name": "shop"}, {"metadata": {"name": "shop"}}])
def test_graft_yaml_can_name_the_repository(repo, naming):
    repo.define({"q": "echo 1"}, **naming)
    repo.commit()
    repo.query("q")
    assert [entry.parents[2].name for entry in repo.entries()] == ["shop"]


def test_a_query_that_is_not_deterministic_is_cached_all_the_same(repo):
    start_with(repo, {"run": READ, "cache": {"deterministic": False}})
    repo.query("q")
    assert repo.query("q")["metadata"]["deterministic"] is False
    assert repo.runs() == 1


def test_refresh_runs_again_and_keeps_the_new_result(repo):
    start_with(repo, COUNT + 'wc -l < "$RUN_LOG"')
    answers = [repo.data("q", *flags) for flags in ([], ["--refresh"], ["-r"], [])]
    assert answers == [1, 2, 3, 3]


def test_a_failed_refresh_drops_the_old_result(repo):
    start_with(repo, 'test ! -e "$HOME/broken" && echo 1')
    assert repo.data("q") == 1
    (Path.home() / "broken").touch()
    error_of(repo, "q", "--refresh")
    assert repo.entries() == []
    error_of(repo, "q")


def test_cached_never_runs_the_command(repo):
    old, _ = two_commits(repo)
    assert repo.graft("state", "query", "q", "--cached", status=3).stdout == ""
    assert repo.runs() == 0
    repo.query("q")
    assert repo.data("q", "--cached") == 2
    repo.write({"value.json": "3"})
    repo.graft("state", "query", "q", "--cached", status=3)
    repo.graft("state", "query", "q", "--cached", "--commit", old, status=3)
    assert repo.runs() == 1


def test_each_key_that_shapes_the_result_is_part_of_the_definition(repo):
    commit = repo.commit({"README": ""})
    query = {"run": COUNT + "echo ${N:-1}"}
    edits = [
        ({}, 1),
        ({"run": COUNT + "echo ${N:-2}"}, 2),
        ({"env": {"N": "3"}}, 3),
        ({"env": {"N": "4"}}, 4),
        ({"jq": ". + 1"}, 5),
        ({"shell": "bash"}, 5),
        ({"exit_codes": [0, 1]}, 5),
        ({"setup": "true"}, 5),
    ]
    for runs, (edit, expected) in enumerate(edits, 1):
        query |= edit
        repo.define({"q": query})
        assert (repo.data("q"), repo.runs()) == (expected, runs), edit

    repo.define({"other": "echo 0", "q": {**query, "description": "Reworded"}})
    assert (repo.data("q"), repo.runs()) == (5, len(edits))
    assert filed_under(repo, commit)


def test_two_repositories_called_app_share_nothing(repo, tmp_path):
    repo.write({".gitignore": "local.json\n", "local.json": "1"})
    start_with(repo, "cat local.json")
    twin = Repo(tmp_path / "elsewhere/app")
    repo.git("clone", "-q", ".", twin.path)
    twin.write({"local.json": "2"})
    assert (repo.data("q"), twin.data("q")) == (1, 2)
    twin.graft("state", "invalidate", "--all")
    assert repo.data("q", "--cached") == 1


def test_linked_worktrees_and_symlinks_share_results(repo, tmp_path):
    start_with(repo)
    repo.git("worktree", "add", "-q", tmp_path / "feature")
    (tmp_path / "link").symlink_to(repo.path)
    assert Repo(tmp_path / "feature").data("q") == 1
    assert repo.data("q", "-C", tmp_path / "link") == 1
    assert repo.runs() == 1
    assert [entry.parents[2].name for entry in repo.entries()] == ["app"]


def test_a_damaged_entry_is_a_miss_and_a_warning(repo):
    start_with(repo, COUNT + "echo '[1234, 5678]'")
    repo.query("q")
    [entry] = repo.entries()
    whole = entry.read_bytes()
    damages = [b"", whole[: whole.rindex(b"5678")], b"[]", whole.replace(b"5678", b"\0\0\0\0")]
    for runs, damaged in enumerate(damages, 2):
        entry.write_bytes(damaged)
        done = repo.graft("state", "query", "q", "--raw")
        assert (json.loads(done.stdout), repo.runs()) == ([1234, 5678], runs), damaged
        assert "warning" in done.stderr, damaged
    assert repo.data("q", "--cached") == [1234, 5678]

    entry.write_bytes(whole.replace(b'"format":1', b'"format":2'))
    said = repo.graft("state", "query", "q").stderr.replace(str(entry), "")
    assert "its format is unknown" in said and "damaged" not in said


def test_an_entry_copied_from_another_commit_is_not_believed(repo):
    first = start_with(repo)
    repo.query("q")
    second = repo.commit({"value.json": "2"})
    [entry] = filed_under(repo, first)
    entry.with_stem(second).write_bytes(entry.read_bytes())
    assert repo.data("q", env=FULL_PATH) == 2


@pytest.mark.parametrize(("flags", "expected"), [([], 2), (["--commit", "HEAD~"], 1)])
def test_a_cache_that_cannot_be_written_still_gives_the_answer(repo, flags, expected):
    two_commits(repo)
    before = repo.snapshot()
    # Permissions would not stop root; a file in the directory's place stops everyone.
    (Path.home() / ".cache").write_text("")
    done = repo.graft("state", "query", "q", "--raw", *flags)
    assert json.loads(done.stdout) == expected
    assert "warning" in done.stderr
    assert "cache" in done.stderr
    assert repo.snapshot() == before

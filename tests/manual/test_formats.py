"""What a release stored opens whole. If one of these fails, mend graft and not the fixtures."""

import json
import os

import pytest

from graft.work.workflows.workflow import RESERVED
from tests.manual import stored
from tests.manual.stored import COMMITS, QUERIES
from tests.support import Repo

SETS = sorted(stored.FIXTURES.iterdir())


@pytest.fixture(params=SETS, ids=lambda path: path.name)
def kept(request, tmp_path):
    """Loads one folder of a set of fixtures as {path: text}."""
    return lambda folder: stored.load(request.param / folder, tmp_path)


@pytest.fixture
def repo(tmp_path):
    return stored.repository(tmp_path)


def entries(cache, commits):
    return [json.loads(cache[f"{name}/{commit}.json"]) for commit in commits for name in QUERIES]


def holds(new, old):
    """Whether all of `old` is in `new`, which may have gained fields."""
    if isinstance(old, dict):
        wanted = old.keys() - {"lastVerified"}
        return isinstance(new, dict) and all(k in new and holds(new[k], old[k]) for k in wanted)
    if isinstance(old, list):
        return isinstance(new, list) and len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_results_of_commits_are_hits(repo, kept):
    Repo(stored.cache_of(repo)).write(cache := kept("cache"))
    assert holds(stored.ask(repo, commits=COMMITS), entries(cache, COMMITS))
    assert repo.runs() == 0


def test_results_of_a_dirty_tree_are_hits(repo, kept):
    Repo(stored.cache_of(repo)).write(cache := kept("cache"))
    repo.write(stored.EDITS)
    answers = {each["metadata"]["query_name"]: each for each in stored.ask(repo)}
    trees = {path.split("/")[0]: text for path, text in cache.items() if "/trees/" in path}
    assert {"plain", "keyed", "composed"} <= trees.keys()
    assert holds(answers, {name: json.loads(text) for name, text in trees.items()})
    assert repo.runs() == 0


def test_results_are_found_by_their_content(repo, kept):
    cache = {path: text for path, text in kept("cache").items() if "/content/" in path}
    Repo(stored.cache_of(repo)).write(cache)
    assert repo.data("keyed", "--cached", env=stored.VARIABLES) == 7
    repo.commit({"a.txt": "no input\n"})
    assert repo.data("inputs", "--cached") == 1


def test_a_shared_ref_is_pulled_whole(repo, kept, tmp_path):
    origin = Repo.init(tmp_path / "origin")
    commit = origin.commit(kept("ref"))
    origin.git("update-ref", f"refs/notes/graft/{commit}", commit)
    done = repo.graft("state", "pull", origin.path, "--json", env=stored.VARIABLES)
    counts = json.loads(done.stdout)
    assert (counts["unusable"], counts["malformed"], done.stderr) == (0, 0, "")
    assert holds(stored.ask(repo, commits=COMMITS), entries(kept("cache"), COMMITS))
    assert repo.runs() == 0


def test_work_state_resumes_whole(repo, kept, tmp_path):
    repo.git("worktree", "add", "-q", "-b", "login", "../app-login")
    Repo(tmp_path).write(files := kept("work"))
    state = repo.path / ".claude/state"
    for path in (state, *state.rglob("*")):
        path.chmod(0o700 if path.is_dir() else 0o600)

    # Before `resume`, which prunes the log by the clock.
    repo.graft("task", "depend", "login/1.2", "--after", "release", status=1)
    assert (state / "log.jsonl").read_text().startswith(files["app/.claude/state/log.jsonl"])

    for command, shown in json.loads(kept("shown")["views.json"]).items():
        assert holds(now := stored.view(repo, command), shown), (command, now)
    for name, text in files.items():
        if name.endswith(".json"):
            assert holds(json.loads((tmp_path / name).read_text()), json.loads(text)), name
    assert not [path for path in state.rglob("*") if path.suffix in (".corrupt", ".kept")]
    repo.graft("doctor")


def test_every_state_file_has_a_fixture():
    names = {path.stem for each in SETS for path in (each / "work").rglob("*")}
    assert {*RESERVED, "log", "archive", "shared", "login", "migrate", "worktree-state"} <= names


def test_fixtures_name_no_real_directory():
    for name, text in stored.files_in(stored.FIXTURES).items():
        assert f'"{os.sep}' not in text, name

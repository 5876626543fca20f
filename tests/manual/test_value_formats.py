"""The per-file values that a release stored stay hits. If one fails, mend graft, not a fixture."""

import json
import shutil

import pytest

from tests.manual import stored, stored_values
from tests.support import Repo

pytestmark = pytest.mark.parametrize(
    "kept", sorted(stored_values.FIXTURES.iterdir()), ids=lambda path: path.name
)


@pytest.fixture
def repo(tmp_path):
    return stored_values.repository(tmp_path)


def test_databases_are_read(repo, kept):
    shutil.copytree(kept / "cache", stored.cache_of(repo))
    assert stored_values.ask(repo, "--cached") == json.loads((kept / "shown.json").read_text())


def test_packs_are_pulled_whole(repo, kept, tmp_path):
    origin = Repo.init(tmp_path / "origin")
    commit = origin.commit(stored.files_in(kept / "ref"))
    origin.git("update-ref", f"refs/notes/graft/{commit}", commit)
    done = repo.graft("state", "pull", origin.path, "--json", env=stored.VARIABLES)
    counts = json.loads(done.stdout)
    assert (counts["unusable"], counts["malformed"], done.stderr) == (0, 0, "")
    assert stored_values.ask(repo, "--cached") == json.loads((kept / "shown.json").read_text())

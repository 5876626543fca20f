"""A commit whose submodule this clone lacks is measured once, until the submodule arrives."""

import json

from tests.support import COUNT, Repo


def test_it_is_an_incomplete_hit_that_is_not_pushed(repo, tmp_path):
    library = Repo.init(tmp_path / "library")
    library.commit({"a": "", "b": ""})
    repo.git("submodule", "add", "-q", library.path, "theme")
    repo.git("submodule", "add", "-q", library.path, "data")
    repo.git("submodule", "add", "-q", library.path, "assets")
    repo.define({"q": COUNT + "ls theme | wc -l", "both": {"compose": ["q"]}})
    repo.commit()
    repo.git("clone", "-q", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")

    def sweep():
        done = clone.graft("state", "history", "both", "--format", "jsonl")
        row = json.loads(done.stdout)
        return row["data"]["q"], row.get("incomplete"), "theme" in done.stderr, repo.runs()

    assert sweep() == sweep() == (0, True, True, 1)
    assert clone.query("q", "--commit", "HEAD")["metadata"]["incomplete"] is True
    assert json.loads(clone.graft("state", "push", "--local", "--json").stdout) == {"pushed": 0}
    clone.git("submodule", "update", "-q", "--init")
    assert sweep() == sweep() == (2, None, False, 2)
    assert clone.data("q", "--commit", "HEAD") == 2

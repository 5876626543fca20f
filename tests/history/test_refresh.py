"""`--refresh` in `history` and `report`."""

import pytest

import graft
from tests.history.series import data, history, series
from tests.support import COUNT, unnamed


def test_the_selected_commits_run_again_once_for_each_distinct_inputs(repo, tmp_path):
    (outside := tmp_path / "outside").write_text("1")
    series(repo, [1, 2, 2, 3], run=f"{COUNT}cat {unnamed(outside)}", cache={"inputs": ["n"]})
    assert data(repo) == [1] * 4 and repo.runs() == 3
    outside.write_text("2")
    assert data(repo, "-n2", "--refresh") == [2, 2] and repo.runs() == 5
    assert data(repo) == [1, 2, 2, 2] and repo.runs() == 5


def test_parts_run_again_once_and_records_stay(repo):
    whole = {"compose": ["part", "record"]}
    repo.define({"n": whole, "part": COUNT + "echo 1", "record": {"source": "recorded"}})
    repo.commit()
    repo.graft("state", "record", "record", input="5")
    assert data(repo) == data(repo, "--refresh") == [{"part": 1, "record": 5}]
    assert repo.runs() == 2
    repo.graft("state", "report", "--refresh", "-o", "../r.html")
    assert repo.runs() == 3


def test_a_per_file_query_forgets_its_values_and_its_results(repo, tmp_path):
    (outside := tmp_path / "outside").write_text('{"a.txt": 1}')
    repo.define({"n": {"files": ["a.txt"], "each": f"cat {unnamed(outside)} #"}})
    repo.commit({"a.txt": "1"})
    assert repo.data("n") == 1
    outside.write_text('{"a.txt": 2}')
    assert data(repo) == [1]
    assert graft.Project.open(repo.path).history("n", refresh=True)[0].data == 2
    assert repo.data("n") == 2


def test_it_is_refused_with_cached(repo):
    series(repo, [1])
    assert "not allowed with" in history(repo, "--refresh", "--cached", status=2).stderr
    with pytest.raises(graft.GraftError, match="do not go together"):
        graft.Project.open(repo.path).history("n", refresh=True, cached=True)

"""A cluster gives the rows that this machine would, and they land in its cache."""

import pytest

from tests.history.cluster.sweeps import data, history, numbered, rows
from tests.support import COUNT, Repo


@pytest.fixture
def sweep(cluster, tmp_path):
    """Sweeps on the cluster, and compares with the cache afterwards and with a local sweep."""

    def sweep(repo, **options):
        found = rows(repo, "--scheduler", cluster.address, **options)
        assert repo.runs() == 0
        assert cluster.leftovers() == []
        assert data(rows(repo, "--cached", **options)) == data(found)
        options["env"] = {**options.get("env", {}), "GRAFT_CACHE_DIR": str(tmp_path / "other")}
        assert rows(repo, **options) == found
        assert repo.runs() > 0
        return data(found)

    return sweep


def test_unpushed_commits_tags_and_a_failure(repo, sweep, tmp_path):
    repo.commit({"n": "0"})
    repo.git("tag", "-am", "first", "v1")
    clone = Repo(tmp_path / "clone")
    repo.git("clone", "-q", repo.path, clone.path)
    clone.git("switch", "-q", "--detach")
    clone.commit({"n": None})
    last = clone.commit({"n": "2"})
    clone.define({"n": COUNT + 'n=$(cat n) && echo "[$n, \\"$(git describe)\\"]"'})
    before = clone.snapshot()
    assert sweep(clone) == [[0, "v1"], None, [2, f"v1-2-g{last[:7]}"]]
    assert clone.snapshot() == before


def test_a_shallow_clone(repo, sweep, tmp_path):
    numbered(repo, 3)
    repo.git("clone", "-q", "--depth=2", repo.path.as_uri(), tmp_path / "shallow")
    clone = Repo(tmp_path / "shallow")
    clone.define({"n": COUNT + "git rev-list --count HEAD"})
    assert sweep(clone) == [1, 2]


def test_compose_and_inputs(repo, sweep, tmp_path):
    for number in (1, 1, 2, 1):
        repo.commit({"n": str(number)})
    part = {"run": f"{COUNT}echo >> {tmp_path}/ran; cat n", "cache": {"inputs": ["n"]}}
    repo.define({"part": part, "n": {"compose": ["part"], "jq": ".part * 10"}})
    assert sweep(repo) == [10, 10, 20, 10]
    assert (tmp_path / "ran").read_text() == "\n" * 4  # two there, and two here
    repo.commit()
    assert data(rows(repo))[-1] == 10
    assert repo.runs() == 2


def test_variables_and_tools_travel_from_a_subdirectory(repo, sweep):
    repo.commit({"sub/n": "1"})
    repo.commit({"sub/n": "2"})
    tool = '#!/bin/sh\necho "[$(cat n), \\"$FLAVOUR\\", \\"${UNSET-unset}\\"]"\n'
    repo.write({"bin/tool": tool})
    (repo.path / "bin/tool").chmod(0o755)
    cache = {"env": ["FLAVOUR", "UNSET"], "tools": ["../bin/tool"]}
    repo.define({"n": {"run": COUNT + '"$GRAFT_ROOT/../bin/tool"', "cache": cache}})
    (repo.path / "graft.yaml").rename(repo.path / "sub/graft.yaml")
    found = sweep(repo, cwd="sub", env={"FLAVOUR": "mine"})
    assert found == [[1, "mine", "unset"], [2, "mine", "unset"]]


def test_other_variables_stay_here(repo, cluster):
    numbered(repo, 1, run='echo "[\\"$FLAVOUR\\", \\"${SECRET-unset}\\"]"')
    found = rows(repo, "--scheduler", cluster.address, env={"FLAVOUR": "mine", "SECRET": "s"})
    assert data(found) == [["worker's", "unset"]]


def test_report(repo, cluster):
    numbered(repo, 2, run=COUNT + "echo 73519$(cat n)")
    repo.graft("state", "report", "-o", "page.html", "--scheduler", cluster.address)
    page = (repo.path / "page.html").read_text()
    assert "735190" in page and "735191" in page
    assert data(rows(repo, "--cached")) == [735190, 735191]
    assert repo.runs() == 0


def test_dask_is_imported_only_for_the_flag(repo, cluster):
    def imports_dask(*args):
        said = history(repo, *args, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
        return any(line.endswith((" dask", " distributed")) for line in said.splitlines())

    numbered(repo, 2)
    assert imports_dask("HEAD~", "--scheduler", cluster.address)
    assert not imports_dask("-j2")

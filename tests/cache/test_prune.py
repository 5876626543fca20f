"""`graft state prune`: a smaller cache that is still right."""

import json
import shutil
import subprocess
import time

import pytest

from tests.query.helpers import filed_under, start_with, two_commits
from tests.support import Repo


def prune(repo, *args):
    return json.loads(repo.graft("state", "prune", "--json", *args).stdout)


def test_older_than_drops_old_results_and_a_dry_run_only_counts_them(repo):
    start_with(repo)
    repo.query("q")
    (entry,) = repo.entries()
    size = entry.stat().st_size
    assert prune(repo, "--older-than", "1d")["results"] == 0
    time.sleep(1.1)

    planned = prune(repo, "--older-than", "1s", "--dry-run")
    assert entry.exists()
    done = prune(repo, "--older-than", "1s")

    assert planned["results"] == done["results"] == 1
    assert planned["bytes"] == done["bytes"] >= size
    assert repo.data("q") == 1
    assert repo.runs() == 2


def test_max_size_drops_the_oldest_until_the_rest_fit(repo):
    old, head = two_commits(repo, """printf '"%0100000d"' "$(cat value.json)" """)
    repo.query("q", "--commit", old)
    time.sleep(1.1)
    repo.query("q")

    assert prune(repo, "--max-size", "1G")["results"] == 0
    assert prune(repo, "--max-size", "150K")["results"] == 1
    assert repo.entries() == filed_under(repo, head) != []


def test_max_size_counts_space_on_disk(repo):
    old, head = two_commits(repo)
    repo.query("q", "--commit", old)
    repo.query("q", "--commit", head)
    du = subprocess.check_output(["du", "-k", *repo.entries()], text=True)
    on_disk = sum(int(line.split()[0]) for line in du.splitlines()) * 1024

    assert prune(repo, "--max-size", on_disk)["remaining_bytes"] == on_disk
    done = prune(repo, "--max-size", on_disk - 1)
    assert (done["results"], done["bytes"] + done["remaining_bytes"]) == (1, on_disk)


def test_only_the_caches_of_vanished_repositories_go_by_default(repo, tmp_path):
    head = start_with(repo)
    repo.query("q")
    gone = Repo.init(tmp_path / "gone")
    two_commits(gone)
    gone.query("q")
    shutil.rmtree(gone.path)

    assert prune(Repo(tmp_path))["results"] == 1
    assert repo.entries() == filed_under(repo, head) != []


def test_files_that_are_not_grafts_survive_in_its_cache_directory(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("GRAFT_CACHE_DIR", str(tmp_path / "shared"))
    foreign = tmp_path / "shared/other/app/state/q/precious.json"
    repo.write({foreign: "{}"})
    start_with(repo)
    repo.query("q")

    assert prune(repo, "--max-size", "0")["results"] == 1
    assert foreign.exists()


def test_there_may_be_no_cache_at_all(repo):
    done = prune(repo)

    assert (done["results"], done["bytes"]) == (0, 0)


@pytest.mark.parametrize("option", ["--older-than", "--max-size"])
def test_a_bad_limit_is_bad_usage(repo, option):
    assert "plenty" in repo.graft("state", "prune", option, "plenty", status=2).stderr


def test_a_cache_that_shares_its_directory_deletes_only_its_own_files(repo):
    repo.commit({"receipts/2025.pdf": "mine"})
    repo.graft("state", "prune", env={"GRAFT_CACHE_DIR": "."})
    assert repo.git("status", "--porcelain") == ""

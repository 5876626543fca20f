"""`graft state check`."""

import re
import subprocess

from tests.checks.results import verdicts
from tests.history.series import series
from tests.support import Repo

NO_MORE = {"no-more": {"query": "n", "max_increase": 0}}


def test_each_limit_holds_at_its_edge_and_says_by_how_much_it_broke(repo):
    limits = {
        "min": {"min": 190},
        "max": {"max": 210},
        "up": {"max_increase": 10},
        "down": {"max_decrease": 10},
        "up-relative": {"max_increase": "5%"},
        "down-relative": {"max_decrease": "5%"},
    }
    series(repo, [200], {name: {"query": "n", **limit} for name, limit in limits.items()})
    for value, broken in [
        (210, {}),
        (190, {}),
        (210.1, {"max": 0.1, "up": 0.1, "up-relative": 0.1}),
        (187, {"min": 3, "down": 3, "down-relative": 3}),
    ]:
        repo.write({"n": str(value)})
        found = verdicts(repo, status=3 if broken else 0)
        assert {name: b["by"] for name in limits for b in found[name]["breaches"]} == broken
    assert "min 190 broken by 3" in repo.graft("state", "check", status=3).stdout
    assert "| FAIL | min |" in repo.graft("state", "check", "--format=markdown", status=3).stdout
    assert list(verdicts(repo, "max")) == ["max"]
    assert "unknown check" in repo.graft("state", "check", "mix", status=1).stderr


def test_what_is_not_a_number_never_passes(repo):
    paths = [".missing", ".text", ".flag", ".list[]", "empty", "nan"]
    checks = {f"c{at}": {"query": "n", "value": path, "max": 80} for at, path in enumerate(paths)}
    series(repo, ['{"text": "1", "flag": true, "list": [1, 99]}'], checks)
    assert [each["status"] for each in verdicts(repo, status=1).values()] == ["error"] * len(paths)


def test_the_base_is_the_fork_and_a_shallow_clone_is_told_what_to_fetch(repo, tmp_path):
    fork, _ = series(repo, [5, 100], NO_MORE)
    repo.git("checkout", "-qb", "side", fork)
    repo.commit({"n": "6"})
    assert verdicts(repo, status=3)["no-more"]["base_commit"] == fork
    verdicts(repo, "--base", "HEAD")

    clone = Repo(tmp_path / "shallow")
    repo.git("clone", "-q", "--depth=1", f"file://{repo.path}", clone.path)
    hint = clone.graft("state", "check", "--base", "origin/main", status=1).stderr
    clone.git(*re.search(r"`git (fetch .*?)`", hint)[1].split())
    assert verdicts(clone, "--base", "origin/main", status=3)["no-more"]["delta"] == 1


def test_a_clone_of_one_branch_does_not_take_it_for_the_base(repo, tmp_path):
    series(repo, [5], NO_MORE)
    repo.git("checkout", "-qb", "side")
    repo.commit({"n": "6"})
    repo.git("checkout", "-q", "main")
    repo.git("clone", "-q", "--depth=1", "-b", "side", f"file://{repo.path}", tmp_path / "shallow")
    assert "git fetch" in Repo(tmp_path / "shallow").graft("state", "check", status=1).stderr


def test_as_a_pre_commit_hook(repo):
    series(repo, [5], NO_MORE)
    repo.write({".git/hooks/pre-commit": "#!/bin/sh\nexec graft state check\n", "n": "6"})
    (repo.path / ".git/hooks/pre-commit").chmod(0o755)
    before = repo.snapshot()
    done = subprocess.run(["git", "commit", "-am", "up"], cwd=repo.path, capture_output=True)
    assert done.returncode == 1 and b"broken by 1" in done.stderr
    assert repo.snapshot() == before
    repo.write({"n": "4"})
    repo.git("commit", "-am", "down")
    assert (repo.git("show", "HEAD:n"), repo.git("status", "--porcelain")) == ("4", "")


def test_uncommitted_files_in_a_kept_path_never_reach_a_commit(repo):
    queries = {name: {"run": "cat n gen/* | wc -l", "keep": ["gen"]} for name in "ab"}
    repo.define(queries, checks={name: {"query": name, "max_increase": 0} for name in "ab"})
    repo.commit({"n": "1\n"})
    repo.write({"gen/new": "2\n3\n"})
    assert [(v["base"], v["value"]) for v in verdicts(repo, status=3).values()] == [(1, 3)] * 2


def test_files_with_a_conflict_are_measured_as_they_stand(repo):
    [fork] = series(repo, ["x"], NO_MORE, run="git grep -h x -- n new | wc -l")
    repo.commit({"n": None})
    repo.git("checkout", "-qb", "side", fork)
    repo.commit({"n": "x x"})
    repo.git("checkout", "-q", "main")
    repo.commit({"new": "z"})
    repo.git("checkout", "-q", "side")
    repo.commit({"new": "y"})
    assert subprocess.run(["git", "merge", "main"], cwd=repo.path, capture_output=True).returncode
    repo.write({"n": "x\nx\n", "new": "x\n"})
    assert verdicts(repo, status=3)["no-more"]["value"] == 3

    repo.define({"unmerged": "git ls-files -u | wc -l"})
    repo.graft("state", "diff", "unmerged", "HEAD")
    assert repo.data("unmerged") == len(repo.git("ls-files", "-u").splitlines()) > 0


def test_a_merge_has_the_same_base_before_and_after_it_is_committed(repo):
    [fork] = series(repo, [5], NO_MORE, run="cat n* | wc -c")
    tip = repo.commit({"n": ""})
    repo.git("checkout", "-qb", "side", fork)
    repo.commit({"new": "x"})
    repo.git("merge", "--no-commit", "main")
    during = verdicts(repo, status=3)
    assert during["no-more"]["base_commit"] == tip
    repo.commit()
    assert verdicts(repo, status=3) == during


def test_refresh_measures_both_sides_again(repo):
    series(repo, [5], NO_MORE)
    repo.write({"n": "4"})
    verdicts(repo)
    verdicts(repo)
    assert repo.runs() == 2
    verdicts(repo, "--refresh")
    assert repo.runs() == 4

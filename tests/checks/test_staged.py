"""`graft state check --staged`."""

import subprocess

from tests.checks.results import check, coverage, define, source, verdicts


def test_every_check_measures_what_is_staged_against_head(repo):
    define(repo, top={"max": 7}, up={"max_increase": 1})
    fork = repo.commit({"n": "5"})
    repo.git("checkout", "-qb", "side")
    head = repo.commit({"n": "6"})
    repo.write({"n": "7"})
    repo.git("add", "n")
    repo.write({"n": "100"})
    before = repo.snapshot()
    found = verdicts(repo, "--staged")
    assert (found["top"]["value"], found["up"]["delta"], found["up"]["base_commit"]) == (7, 1, head)
    assert repo.runs() == 2
    assert verdicts(repo, "--staged", "--base=main", status=3)["up"]["base_commit"] == fork
    assert repo.snapshot() == before


def test_the_patch_is_what_is_staged(repo):
    define(repo, patch={"min_patch": 100})
    repo.commit({"a.py": source("a")})
    repo.write({"a.py": source(*"ab"), "n": coverage({"a.py": "+-"})})
    repo.git("add", "-A")
    repo.write({"a.py": source(*"Xa")})
    assert verdicts(repo, "--staged", status=3)["patch"]["missed"] == [{"path": "a.py", "line": 2}]


def test_the_first_commit_is_held_only_to_absolute_limits(repo):
    define(repo, n={"max": 5, "max_increase": 0})
    repo.write({".git/hooks/pre-commit": "#!/bin/sh\nexec graft state check --staged\n", "n": "6"})
    (repo.path / ".git/hooks/pre-commit").chmod(0o755)
    repo.git("add", "-A")
    done = subprocess.run(["git", "commit", "-m", "first"], cwd=repo.path, capture_output=True)
    assert done.returncode == 1 and b"max 5 broken by 1" in done.stderr
    assert b"no base to compare with" in done.stderr
    check(repo, "--staged", "--base=main", status=1)
    repo.commit({"n": "5"})


def test_a_query_without_a_record_is_an_error(repo):
    repo.define({"n": {"source": "recorded"}}, checks={"n": {"query": "n", "max": 5}})
    repo.commit()
    for flags in ([], ["--staged"]):
        assert "record" in verdicts(repo, *flags, status=1)["n"]["error"]


def test_unstaged_definitions_are_used_with_a_warning(repo):
    define(repo, top={"max": 1})
    repo.commit({"n": "5"})
    assert "unstaged" not in check(repo, "--staged", status=3).stderr
    define(repo, top={"max": 9})
    assert "graft.yaml has unstaged changes" in check(repo, "--staged").stderr
    assert "unstaged" not in check(repo).stderr
    repo.git("add", "graft.yaml")
    assert "unstaged" not in check(repo, "--staged").stderr


def test_unstaged_owners_are_used_with_a_warning(repo):
    checks = {"teams": {"query": "lines", "by": "owner", "max": 9}}
    repo.define({"lines": {"count": "lines", "files": "*.py"}}, checks=checks)
    repo.commit({"a.py": "", "CODEOWNERS": "* @a\n"})
    repo.write({"CODEOWNERS": "* @b\n"})
    assert "CODEOWNERS has unstaged changes" in check(repo, "--staged").stderr

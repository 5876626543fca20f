"""A check never fails only because its base was measured with an older tool."""

import pytest

from tests.support import COUNT

CHECKS = {"c": {"query": "q", "max_increase": 0}}
QUERIES = {
    "run": {"q": COUNT + "sh lint.sh a.n"},
    "composed": {"part": COUNT + "sh lint.sh a.n", "q": {"compose": "part", "jq": '.part["a.n"]'}},
    "each": {"q": {"files": "*.n", "needs": "lint.sh", "each": COUNT + 'sh lint.sh "$@"'}},
}


def lint(install, weight):
    install("lint", f"""echo "{{\\"a.n\\": $(( {weight} * $(wc -l < a.n) ))}}" """)


def check(repo, status):
    """Run the check, and return how many runs that took."""
    before = repo.runs()
    repo.graft("state", "check", status=status)
    return repo.runs() - before


@pytest.fixture(params=QUERIES)
def branch(repo, install, request):
    lint(install, 1)
    repo.define(QUERIES[request.param], checks=CHECKS)
    repo.commit({"lint.sh": "lint", "a.n": "x\n"})
    repo.git("switch", "-qc", "topic")
    repo.commit({"a.n": "y\n"})
    check(repo, 0)


def test_an_upgrade_is_not_blamed_on_the_branch(repo, install, branch):
    lint(install, 5)
    repo.commit({"a.n": "z\n"})
    check(repo, 0)
    assert check(repo, 0) == 0


def test_nor_is_an_old_result_of_the_branch_itself(repo, install, branch):
    repo.git("switch", "-qc", "other", "main")
    lint(install, 0)
    repo.graft("state", "history", "q", "--refresh")
    repo.git("switch", "-q", "topic")
    check(repo, 0)


def test_a_real_failure_stays_and_does_not_measure_the_base_each_time(repo, branch):
    repo.write({"a.n": "x\ny\n"})
    check(repo, 3)
    assert check(repo, 3) == 0
    repo.write({"a.n": "x\ny\nz\n"})
    assert check(repo, 3) == 1


def test_a_recorded_base_stays(repo):
    repo.define({"q": COUNT + "echo 2"}, checks=CHECKS)
    repo.commit()
    repo.graft("state", "record", "q", "-", input="1")
    repo.git("switch", "-qc", "topic")
    repo.commit()
    assert [check(repo, 3), check(repo, 3)] == [1, 0]

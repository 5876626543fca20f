"""A branch that changes its own checks, and `--limits-from`."""

import pytest

from tests.checks.results import check, dashboard, define, in_every_format, verdicts


def loosened(repo, *args, **options):
    found = verdicts(repo, *args, **options).values()
    return [tuple(each.values()) for verdict in found for each in verdict.get("loosened", ())]


def test_every_format_gives_the_old_and_the_new_limit(repo):
    define(repo, up={"max_increase": 0}, top={"max": 5})
    repo.commit({"n": "1"})
    repo.git("checkout", "-qb", "side")
    define(repo, up={"max_increase": 50})
    repo.commit({"n": "9"})
    assert loosened(repo) == [("up", "max_increase", "0", "50"), ("top", None, {"max": "5"}, None)]
    for shown in (*in_every_format(repo), dashboard(repo)):
        assert "up: max_increase changed from 0 to 50" in shown
        assert "top: the check was removed; it had max 5" in shown


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ({"min": 1}, {"min": 0.5}, "min changed from 1 to 0.5"),
        ({"min": 0, "max": 9}, {"min": 0}, "max 9 was removed"),
        ({"max_increase": "9%"}, {"max_increase": 5}, "max_increase changed from 9% to 5"),
        ({"max": 9}, {"max": 9, "value": ". * 0"}, "value changed from . to . * 0"),
        ({"max": 9}, {"max": 9, "exclude": ["a", "b"]}, "exclude changed from none to a, b"),
        ({"min": 0, "max": 9}, {"min": 1, "max": 8, "max_increase": 0}, None),
        ({"max_increase": "9%"}, {"max_increase": 0}, None),
        ({"max": 9}, {"max": 9.0, "description": "Another."}, None),
    ],
)
def test_only_what_may_let_more_pass_is_told(repo, old, new, said):
    define(repo, c=old)
    repo.commit({"n": "1"})
    define(repo, c=new)
    assert f"c: {said}" in check(repo).stdout if said else not loosened(repo)


def test_renaming_or_adding_a_check_loosens_nothing(repo):
    define(repo, old={"max": 9})
    repo.commit({"n": "1"})
    define(repo, new={"max": 9}, more={"min": 0})
    assert loosened(repo) == []


def test_a_changed_query_is_told_even_as_a_part(repo):
    def with_part(**part):
        queries = {"part": part, "n": {"compose": ["part"], "jq": ".part"}}
        repo.define(queries, checks={"c": {"query": "n", "max": 1}})

    with_part(run="echo 1")
    repo.commit()
    with_part(run="echo 0", timeout=9)
    assert loosened(repo) == [("c", "state.part", {"run": "echo 1"}, {"run": "echo 0"})]
    assert "c: the query 'part' was edited (run)" in check(repo).stdout


def test_deleting_every_check_is_an_error_that_names_them(repo):
    define(repo, top={"max": 5})
    repo.commit({"n": "1"})
    repo.define({"n": "cat n"})
    for shown in (*in_every_format(repo, status=1), dashboard(repo)):
        assert "top: the check was removed; it had max 5" in shown
    assert verdicts(repo, "--limits-from=main")["top"]["status"] == "pass"


@pytest.mark.parametrize("old", [None, "checks: [", "state: {n: cat n}"])
def test_a_base_without_valid_checks_is_an_error_only_as_the_source_of_limits(repo, old):
    repo.commit({"n": "1"} | ({"graft.yaml": old} if old else {}))
    define(repo, c={"max_increase": 0})
    assert loosened(repo) == []
    assert "main" in check(repo, "--limits-from=main", status=1).stderr


def test_limits_from_takes_the_queries_too_and_runs_them_in_their_directory(repo):
    rules = "state: {{q: {}}}\nchecks: {{c: {{query: q, max_increase: {}}}}}\n"
    repo.commit({"sub/graft.yaml": rules.format("cat n", 0), "sub/n": "1"})
    repo.write({"sub/graft.yaml": rules.format("echo 1", 50), "sub/n": "9"})
    before = repo.snapshot()
    verdicts(repo, cwd="sub")
    found = verdicts(repo, "--limits-from=main", cwd="sub", status=3)["c"]
    assert found["breaches"] == [{"limit": "max_increase", "allowed": "0", "by": 8}]
    assert [each["key"] for each in found["loosened"]] == ["max_increase", "state.q"]
    assert repo.snapshot() == before

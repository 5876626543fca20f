"""The paths in findings and coverage that a command or jq made, as each command shows them."""

import json

import pytest
import yaml

from tests.checks.results import check, coverage, findings, source, verdicts

IN_SERVICE = '.findings |= map(select(.path | startswith("svc/")))'


@pytest.fixture
def service(repo):
    """Commit a graft.yaml in svc/, where a.py and svc/a.py are also the names of other files."""

    def define(data, run="cat n", **limits):
        state = {"n": run, "both": {"compose": ["n"]}}
        config = yaml.safe_dump({"state": state, "checks": {"c": {"query": "n", **limits}}})
        sources = dict.fromkeys(["a.py", "svc/a.py", "svc/svc/a.py"], source("a"))
        return repo.commit({"svc/graft.yaml": config, "svc/n": data, **sources})

    return define


@pytest.mark.parametrize("written", ["a.py", "./a.py", "HERE/a.py"])
@pytest.mark.parametrize(
    "limits", [{}, {"value": IN_SERVICE}, {"query": "both", "value": f".n | {IN_SERVICE}"}]
)
def test_value_sees_paths_that_were_resolved_once(repo, service, written, limits):
    service(findings(), 'sed "s|HERE|$PWD|" n', max_new=0, **limits)
    repo.write({"svc/n": findings((written, 1, "E1", "bad"))})
    assert [each["path"] for each in verdicts(repo, cwd="svc", status=3)["c"]["new"]] == [
        "svc/a.py"
    ]


def test_findings_that_value_makes_are_resolved_too(repo, service):
    service("[]", value="{count: length, findings: map({path: .})}", max_new=0)
    repo.write({"svc/n": '["a.py"]'})
    assert verdicts(repo, cwd="svc", status=3)["c"]["new"][0]["path"] == "svc/a.py"


def test_value_sees_the_resolved_paths_of_coverage(repo, service):
    value = '.files |= with_entries(select(.key | startswith("svc/")))'
    service(coverage({"a.py": "+"}), value=value, min_patch=100)
    repo.write({"svc/a.py": source(*"abc"), "svc/n": coverage({"a.py": "+-+"})})
    assert verdicts(repo, cwd="svc", status=3)["c"]["missed"] == [{"path": "svc/a.py", "line": 2}]


@pytest.mark.parametrize(
    "results",
    [
        (findings(), findings(("a.py", 1, "E1", "bad"))),
        (coverage({"a.py": "+"}), coverage({"a.py": "-"})),
    ],
)
def test_diff_and_bisect_resolve_paths_but_query_does_not(repo, service, results):
    first = service(results[0], max_new=0)
    repo.commit({"svc/n": results[1]})
    for command in ("diff", "bisect"):
        shown = repo.graft("state", command, "n", f"{first}..HEAD", cwd="svc").stdout
        assert "svc/a.py" in shown and "svc/svc" not in shown
    assert repo.data("n", cwd="svc") == json.loads(results[1])


def test_a_name_that_is_not_utf8_survives_value(repo):
    limits = {"query": "n", "value": ".findings |= map(select(.line))", "max_new": 0}
    repo.define({"n": {"run": "cat n", "parse": "diagnostics"}}, checks={"c": limits})
    repo.commit({"caf\udce9.py": source("a"), "n": ""})
    repo.write({"n": b"caf\xe9.py:1: bad"})
    assert verdicts(repo, status=3)["c"]["new"][0]["path"] == "caf\udce9.py"


def test_restoring_the_base_s_definitions_holds_a_branch_to_them(repo, service):
    service(findings(), max_new=0)
    repo.git("checkout", "-qb", "side")
    service(findings(("a.py", 1, "E1", "bad")), max_new=9)
    check(repo, "--base=main", cwd="svc")
    repo.git("-C", "svc", "restore", "--source", "main", "graft.yaml")
    assert "svc/a.py:1 E1" in check(repo, "--base=main", cwd="svc", status=3).stdout


def test_the_remedy_for_a_moved_directory_works(repo, service):
    service(findings(), max_new=0)
    repo.git("checkout", "-qb", "side")
    repo.git("mv", "svc", "svc2")
    move = repo.commit()
    assert "pass that commit as --base" in check(repo, cwd="svc2", status=1).stderr
    check(repo, "--base", move, cwd="svc2")

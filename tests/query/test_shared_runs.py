"""Queries with the same command share one run."""

import json

import pytest

LOG = 'echo run >> "$RUN_LOG"; '
SUITE = LOG + 'cp junit.xml lcov.info "$GRAFT_OUTPUT"; echo "a.py:1: unused"'
REPORTS = {
    "a.py": "x\ny\n",
    "junit.xml": '<testsuite><testcase name="t"/></testsuite>',
    "lcov.info": "SF:a.py\nDA:1,1\nDA:2,0\nend_of_record\n",
}
QUERIES = {
    "tests": {"run": SUITE, "parse": "junit", "jq": ".passed"},
    "coverage": {"run": SUITE, "parse": "lcov", "jq": ".percent"},
    "lint": {"run": SUITE, "parse": "diagnostics", "jq": ".count"},
}


def history(repo, name, *args):
    printed = repo.graft("state", "history", name, "--json", *args).stdout
    return [row["data"] for row in json.loads(printed)]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("dirty", [False, True])
def test_each_query_reads_its_own_format(repo, order, dirty):
    repo.define(QUERIES)
    repo.commit(REPORTS)
    repo.write({"new.txt": ""} if dirty else {})
    assert [repo.data(name) for name in list(QUERIES)[::order]] == [1, 50, 1][::order]
    assert repo.runs() == 1


def test_a_check_runs_once_for_each_side_and_a_history_once_for_each_commit(repo):
    checks = {name: {"query": name, "max_decrease": 0} for name in QUERIES}
    repo.define(QUERIES, checks=checks)
    repo.commit(REPORTS)
    repo.commit({"lcov.info": REPORTS["lcov.info"].replace("2,0", "2,1")})
    repo.graft("state", "check", "--base", "HEAD~")
    assert repo.runs() == 2
    repo.commit()
    assert (history(repo, "tests"), history(repo, "coverage")) == ([1] * 3, [50, 100, 100])
    assert repo.runs() == 3


def test_a_refresh_renews_the_others_too_but_no_record(repo):
    run = LOG + 'wc -l < "$RUN_LOG"'
    repo.define({"a": run, "b": {"run": run, "jq": ". * 10"}, "c": run})
    repo.commit()
    repo.graft("state", "record", "c", input="7")
    assert [repo.data(name) for name in "abc"] == [1, 10, 7]
    assert [repo.data("a", "--refresh"), repo.data("b"), repo.data("c")] == [2, 20, 7]


def test_a_query_that_cannot_use_the_run_fails_alone(repo):
    run = LOG + "echo 1; exit 1"
    lenient = {"run": run, "exit_codes": [1]}
    repo.define({"a": lenient, "strict": run, "shaped": lenient | {"jq": "error"}})
    repo.commit()
    assert repo.data("a") == 1
    for name in ("strict", "shaped"):
        repo.graft("state", "query", name, status=1)


@pytest.mark.parametrize(("name", "data"), [("tests", 1), ("coverage", 50)])
def test_tests_and_coverage_need_no_query_for_the_other(repo, name, data):
    repo.define({name: QUERIES[name]})
    repo.commit(REPORTS)
    assert repo.data(name) == data


def test_a_missing_report_is_an_error_and_not_anothers_report(repo):
    repo.define(
        {name: it | {"run": 'cp junit.xml "$GRAFT_OUTPUT"'} for name, it in QUERIES.items()}
    )
    repo.commit(REPORTS)
    assert repo.data("tests") == 1
    assert "lcov" in repo.graft("state", "query", "coverage", status=1).stderr


@pytest.mark.parametrize("run", ["echo $GRAFT_QUERY", "sh who.sh", "./who.sh"])
def test_a_command_that_asks_for_its_query_is_not_shared(repo, run):
    repo.define({name: {"run": run, "parse": "lines"} for name in "ab"})
    repo.write({"who.sh": "#!/bin/sh\necho $GRAFT_QUERY\n"})
    (repo.path / "who.sh").chmod(0o755)
    repo.commit()
    assert [repo.data(name) for name in "ab"] == [["a"], ["b"]]
    assert [history(repo, name) for name in "ab"] == [[["a"]], [["b"]]]


def test_a_query_with_narrower_inputs_does_not_answer_for_a_wider_one(repo):
    run = LOG + "cat b"
    repo.define({"narrow": {"run": run, "cache": {"inputs": ["a"]}}, "wide": run})
    repo.commit({"a": "", "b": "1"})
    assert (repo.data("narrow"), repo.data("wide"), repo.runs()) == (1, 1, 2)

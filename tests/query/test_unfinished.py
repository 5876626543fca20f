"""A tool that did not finish gives an error, and no result."""

import shlex
import sys

import pytest

PASSING = "<testsuite><testcase name='a'/></testsuite>"
FAILING = "<testsuite><testcase name='a'><failure/></testcase></testsuite>"
NO_FINDINGS = '{"version": "2.1.0", "runs": [{"results": []}]}'
WARNING = "a.c:1:2: warning: old"


def printing(parse, report, status, words="", key="run"):
    script = f"echo {shlex.quote(report)}; echo {shlex.quote(words)} >&2; exit {status}"
    query = {key: script, "parse": parse, "exit_codes": [0, 1, 137]}
    return query | {"files": ["*.c"]} if key == "each" else query


def ask(repo, query, status):
    repo.define({"q": query})
    repo.commit({"a.c": "x"})
    return repo.graft("state", "query", "q", status=status).stderr


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (printing("junit", PASSING, 1, "a hook threw"), "no failing test"),
        (printing("sarif", NO_FINDINGS, 1), "no findings"),
        (printing("checkstyle", "<checkstyle/>", 1, key="each"), "no findings"),
        ({"run": 'echo ...; : "$GRAFT_OUTPUT"', "parse": "junit"}, "left no junit report"),
        (printing("diagnostics", "", 0, "mypy.ini: [mypy]: strict: Not a boolean"), "finish: mypy"),
        (printing("junit", FAILING, 137), "its tool did not finish"),
        (printing("junit", FAILING, 1, "Test Suites: 1 failed, 1 of 3 total"), "finish: Test"),
        (printing("diagnostics", WARNING, 1, "collect2: error: ld failed"), "finish: collect2"),
        (printing("diagnostics", WARNING, 1, "panic: nil", key="each"), "finish: panic"),
        (
            printing(
                "diagnostics", WARNING, 0, "Found 1 error (errors prevented further checking)"
            ),
            "finish: Found",
        ),
    ],
)
def test_an_unfinished_run_is_an_error(repo, query, message):
    assert message in ask(repo, query, 1)


@pytest.mark.parametrize(
    "query",
    [
        printing("junit", FAILING, 1),
        printing("junit", PASSING, 0, "Bail out!"),
        printing("lcov", "SF:a.c\nDA:1,1\nend_of_record", 1),
        printing("diagnostics", WARNING, 1, "error: warnings found and -Werror specified"),
        printing("diagnostics", "a.c:1:2: error: bad", 1, "error: could not compile"),
    ],
)
def test_a_whole_run_is_an_answer(repo, query):
    assert "error" not in ask(repo, query, 0)


@pytest.mark.parametrize(
    ("query", "advised"),
    [
        (printing("junit", FAILING, 3), True),
        (printing("json", "0", 3), True),
        (printing("junit", PASSING, 3), False),
        (printing("junit", "", 3), False),
        (printing("lines", "", 3, "no such file"), False),
        (printing("junit", FAILING, 2, "pytest"), False),
        (printing("json", "{}", 127), False),
        (printing("junit", FAILING, 139), False),
    ],
)
def test_only_the_status_of_a_whole_run_is_worth_accepting(repo, query, advised):
    stderr = ask(repo, query, 1)
    assert "failed with exit status" in stderr
    assert ("exit_codes" in stderr) == advised


def test_pytest_that_stopped_at_a_failure(repo):
    repo.commit({"test_it.py": "def test_a(): assert 0\ndef test_b(): pass\n"})
    run = f'{sys.executable} -B -m pytest -x -p no:cacheprovider --junitxml="$GRAFT_OUTPUT/j.xml"'
    query = {"run": run, "parse": "junit", "exit_codes": [0, 1]}
    assert "did not finish: stopping after 1 failures" in ask(repo, query, 1)


def test_another_report_of_the_run_may_explain_the_status(repo):
    run = (
        f'echo "{FAILING}" > "$GRAFT_OUTPUT/j.xml"; '
        'echo "<checkstyle/>" > "$GRAFT_OUTPUT/c.xml"; exit 1'
    )
    shared = {"run": run, "exit_codes": [0, 1]}
    repo.define({"tests": shared | {"parse": "junit"}, "lint": shared | {"parse": "checkstyle"}})
    repo.commit()
    assert repo.data("lint")["count"] == 0


def test_an_error_shows_the_end_of_a_long_output(repo):
    run = f'echo "{PASSING}" > "$GRAFT_OUTPUT/j.xml"; seq 9999; echo too little coverage; exit 1'
    query = {"run": run, "parse": "junit", "exit_codes": [0, 1]}
    assert "too little coverage" in ask(repo, query, 1)

"""JUnit XML: statuses, and the IDs of cases."""

import itertools

import pytest

from tests.parsers.reading import raw, read, refusal


def suite(*cases, name="s"):
    return f'<testsuite name="{name}" tests="99">{"".join(cases)}</testsuite>'


def case(inside="", name="t", more='classname="c"'):
    return f'<testcase name="{name}" {more}>{inside}</testcase>'


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (case("<system-out>error</system-out>"), "passed"),
        (case("<error/><failure/><skipped/>"), "error"),
        (case("<skipped/><failure/>"), "failed"),
        (case("<skipped/>"), "skipped"),
        (case("<flakyFailure/><flakyError/>"), "passed"),
        (case("<failure/><rerunFailure/>"), "failed"),
        (case(more='classname="c" status="disabled"'), "skipped"),
        (case(more='classname="c" status="notrun"'), "skipped"),
        (case(more='classname="c" status="fail"'), "failed"),
        (case(more='class="c" status="run"'), "passed"),
    ],
)
def test_status(text, status):
    assert read("junit", suite(text))["cases"] == {"c::t": status}


def test_reports_and_nested_suites_merge_and_headers_are_ignored():
    nested = suite(suite(case("<failure/>", more=""), name="inner"), case("<error/>", more=""))
    assert read("junit", f"<testsuites>{nested}</testsuites>", suite(case())) == {
        "tests": 3,
        "passed": 1,
        "failed": 1,
        "errors": 1,
        "skipped": 0,
        "cases": {"c::t": "passed", "inner::t": "failed", "s::t": "error"},
    }


def test_repeats_get_the_same_ids_in_any_order():
    cases = [case(), case("<failure/>"), case("<skipped/>"), case(name="t #2")]
    orders = list(itertools.permutations(cases))
    assert len({raw("junit", suite(*order[:2]), suite(*order[2:])) for order in orders}) == 1
    assert read("junit", suite(*cases))["cases"] == {
        "c::t": "failed",
        "c::t #2": "passed",
        "c::t #3": "skipped",
        "c::t #4": "passed",
    }


def test_namesakes_in_two_suites_cannot_swap_a_failure_unseen():
    result = read("junit", suite(case(), name="a"), suite(case("<failure/>"), name="b"))
    assert result["cases"] == {"a::c::t": "passed", "b::c::t": "failed"}


def test_a_suite_that_could_not_start_is_a_case():
    assert read("junit", suite("<error/>"))["cases"] == {"s": "error"}
    assert read("junit", suite())["tests"] == 0


def test_an_id_does_not_hold_the_worktree():
    text = suite(case(more='classname="/home/me/app/.git/graft/wt1/a.js"'))
    assert list(read("junit", text)["cases"]) == ["a.js::t"]


def test_namespaces():
    plain = '<testsuite xmlns="urn:x"><testcase name="t"><failure/></testcase></testsuite>'
    prefixed = plain.replace("<", "<j:").replace("<j:/", "</j:").replace("xmlns", "xmlns:j")
    assert read("junit", plain)["cases"] == read("junit", prefixed)["cases"] == {"t": "failed"}


@pytest.mark.parametrize(
    "text",
    [
        suite(case(), '<error message="boom"/>'),
        suite(case("<failure/>"), "<error>boom\nat x</error>"),
        suite(suite(case()), '<failure message="boom"/>'),
        f"<testsuites>{suite(case())}<error>boom</error></testsuites>",
    ],
)
def test_a_suite_that_broke_beside_its_cases_is_refused(text):
    assert "did not finish: 'boom'" in refusal("junit", text)


def test_a_suite_may_sum_up_its_failures():
    assert read("junit", suite(case("<failure/>"), "<failure/>"))["cases"] == {"c::t": "failed"}


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (case('<skipped type="todo" message="later"/><failure/>'), "skipped"),
        (case('<failure/><skipped message="TODO"/>'), "skipped"),
        (case("<failure/>", name="t # TODO later"), "skipped"),
        (case("<failure/>", name="adds a TODO"), "failed"),
        (case('<skipped message="todo"/><error/>'), "error"),
    ],
)
def test_a_todo_test_may_fail(text, status):
    assert list(read("junit", suite(text))["cases"].values()) == [status]


def test_the_ids_of_node_hold_their_suites():
    node = case(more='classname="test"')
    text = f"<testsuites>{node}{suite(node, suite(node, name='b'), name='a')}</testsuites>"
    assert list(read("junit", text)["cases"]) == ["a::b::test::t", "a::test::t", "test::t"]
    assert list(read("junit", suite(node, name="pytest"))["cases"]) == ["test::t"]

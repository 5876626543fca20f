"""`history`, `diff` and `bisect` on findings, tests and coverage."""

import json
import tracemalloc

from graft.history import rows as history_rows
from graft.history import sweep
from graft.history.selection import Selection
from graft.query.project import open_project
from tests.history.results import cases, coverage, findings
from tests.history.series import data, history, series
from tests.history.test_diff import changes, diff

SOURCE = "".join(f"line_{number} = {number}\n" for number in range(1, 21))


def bisect(repo, old, *args, **options):
    return repo.graft("state", "bisect", "n", f"{old}..HEAD", *args, **options)


def words(done):
    return [" ".join(line.split()) for line in done.stdout.splitlines()]


def shift_then_swap(repo):
    """Commit two findings, then shift them, then trade one for another."""
    repo.write({"a.py": SOURCE})
    [first] = series(repo, [findings(("a.py", 2, "E1"), ("a.py", 9, "E2"))])
    repo.commit({"a.py": "\n" + SOURCE, "n": findings(("a.py", 3, "E1"), ("a.py", 10, "E2"))})
    return first, repo.commit({"n": findings(("a.py", 3, "E1"), ("a.py", 15, "<b>|\x1b"))})


def test_tables_show_the_summary_and_json_the_whole(repo):
    results = [findings(), findings(("a.py", 1, "E1"))]
    series(repo, results)
    assert words(history(repo))[0] == "date commit subject count +/-"
    assert words(history(repo))[-1] == "count ▁█ 0 → 1 (+1)"
    assert words(history(repo, "--format=csv"))[0] == "commit,date,subject,count,error"
    assert words(history(repo, "--format=markdown"))[-1].endswith("| step 1 | 1 (+1) |")
    assert "E1" in history(repo, "--jq", ".findings[0].rule").stdout
    assert data(repo) == list(map(json.loads, results))


def test_a_table_holds_only_the_summaries_in_memory(repo):
    big = [cases({f"{at}{'x' * 200}{n}": "passed" for n in range(500)}) for at in range(30)]
    series(repo, big)

    def peak(count):
        selection = Selection(None, count, None, None, None, None, False)
        with open_project(str(repo.path)) as project:
            found = history_rows.history(
                project, history_rows.Question("n", summaries=True), selection, sweep.LocalRunner(1)
            )
            tracemalloc.start()
            assert [row.data["passed"] for row in list(found)] == [500] * count
            most = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        return most

    peak(30)
    assert peak(30) - peak(2) < 3 * len(big[0])


def test_the_workspace_table_shows_the_summary(repo):
    series(repo, [findings(("a.py", 1, "E1"))])
    repo.write({"../workspace.yaml": "repositories: [{path: app}]"})
    assert words(repo.graft("workspace", "query", "n")) == ["repository count", "app 1"]
    assert "E1" in repo.graft("workspace", "query", "n", "--json").stdout


def test_diff_lists_new_and_fixed_findings_but_not_shifted_ones(repo):
    first, _ = shift_then_swap(repo)
    assert diff(repo, first, "HEAD~").stdout == "No differences.\n"
    assert words(diff(repo, first)) == [
        "change finding",
        r"new a.py:15 <b>|\x1b about <b>|\x1b",
        "fixed a.py:9 E2 about E2",
    ]
    assert r"| new | a.py:15 &lt;b&gt;\|" in diff(repo, first, "--format=markdown").stdout
    repo.write({"n": findings(("a.py", 1, "E0"), ("a.py", 3, "E1"), ("a.py", 10, "E2"))})
    assert changes(repo, first) == [
        [".count", "changed", 2, 3, 1],
        [
            ".findings[0]",
            "added",
            None,
            json.loads(findings(("a.py", 1, "E0")))["findings"][0],
            None,
        ],
    ]


def test_diff_lists_tests_whose_status_changed(repo):
    old = {"t::gone": "passed", "t::same": "passed", "t::broke": "passed"}
    series(repo, map(cases, [old, {"t::new": "passed", "t::same": "passed", "t::broke": "error"}]))
    assert changes(repo, "HEAD~")[2:] == [
        ['.cases["t::broke"]', "changed", "passed", "error", None],
        ['.cases["t::new"]', "added", None, "passed", None],
        ['.cases["t::gone"]', "removed", "passed", None, None],
    ]
    assert words(diff(repo, "HEAD~"))[2:6] == [
        "errors 0 1 +1",
        "",
        "test old new",
        "t::broke passed error",
    ]


def test_diff_lists_files_whose_coverage_changed_and_follows_renames(repo):
    repo.write({"a.py": SOURCE, "b.py": SOURCE.upper(), "c.py": ""})
    series(repo, [coverage({"a.py": (1, 2), "b.py": (1, 4), "c.py": (2, 2)})])
    moved = coverage({"x.py": (1, 2), "y.py": (3, 4), "c.py": (2, 2)}, first_line=5)
    repo.write({"a.py": None, "b.py": None, "x.py": SOURCE, "y.py": SOURCE.upper(), "n": moved})
    assert words(diff(repo, "HEAD"))[-2:] == [
        "file old new delta",
        "b.py → y.py 25% (1/4) 75% (3/4) +50",
    ]
    assert [row[0] for row in changes(repo, "HEAD")] == [".percent", ".covered", '.files["y.py"]']


def test_plain_arrays_are_aligned_for_people_only(repo):
    old = [f"item number {at}" for at in range(50)]
    first, _ = series(repo, map(json.dumps, [old, ["new", *old]]))
    assert words(diff(repo, first))[1:] == ["[0] new added"]
    assert words(history(repo))[-1] == words(bisect(repo, first))[-1] == "[0] new"
    assert len(changes(repo, first)) == 51


def test_bisect_passes_over_shifted_findings_and_names_the_new_one(repo):
    first, culprit = shift_then_swap(repo)
    repo.commit()
    lines = words(bisect(repo, first))
    assert lines[0] == "The first commit where the findings change:" and culprit in lines[1]
    assert lines[-1] == "fixed a.py:10 E2 about E2" and lines[-2].startswith("new a.py:15")
    reply = json.loads(bisect(repo, first, "--json").stdout)
    assert [each["change"] for each in reply["changes"]] == ["added", "removed"]


def test_a_limit_without_jq_is_about_the_headline_number(repo):
    statuses = [{}, {"a": "failed"}, {"a": "failed", "b": "error"}, {"a": "error", "b": "error"}]
    commits = series(repo, map(cases, statuses))
    lines = words(bisect(repo, commits[0], "--above", 1))
    assert lines[0] == "The first commit where failed + errors is above 1:"
    assert commits[2] in lines[1]
    assert lines[3:] == ["failed + errors 1 → 2 (+1)", "", "test old new", "b absent error"]
    commits = series(repo, [coverage({"a.py": (hit, 4)}) for hit in (4, 3, 2, 1)])
    reply = json.loads(bisect(repo, commits[0], "--below", 60, "--json").stdout)
    assert (reply["commit"], reply["headline"], reply["new"]) == (commits[2], "percent", 50)


def test_bisect_finds_the_commit_that_broke_a_test_added_on_the_way(repo):
    statuses = [None, None, "passed", None, "passed", "error", "failed"]
    commits = series(repo, [cases({"t::test_x": each} if each else {}) for each in statuses])
    lines = words(bisect(repo, commits[0], "--jq", '.cases["t::test_x"]'))
    assert lines[0] == "The first commit where the test fails:" and commits[5] in lines[1]
    assert lines[3] == "t::test_x passed → error"
    typo = bisect(repo, commits[0], "--jq", '.cases["t::tset_x"]', status=1)
    assert "Did you mean 't::test_x'?" in typo.stderr


def test_bisect_follows_a_test_into_the_branch_that_added_it(repo):
    [first] = series(repo, [cases({})])
    repo.git("checkout", "-qb", "side")
    side = [repo.commit({"n": cases({"t": each})}, each) for each in ("passed", "failed", "error")]
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "side")
    done = bisect(repo, first, "--jq", ".cases.t", "--all-parents", "--json")
    assert json.loads(done.stdout)["commit"] == side[1]

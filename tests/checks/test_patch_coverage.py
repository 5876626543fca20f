"""`min_patch`."""

import json

import pytest

from tests.checks.results import check, coverage, define, findings, source, verdicts


def test_added_lines_count_whether_committed_edited_untracked_or_renamed(repo):
    define(repo, patch={"min_patch": 50}, edge={"min_patch": 40})
    repo.commit({"a.py": source(*"abc"), "old.py": source(*"klmnopq"), "n": "not JSON"})
    repo.git("checkout", "-qb", "side")
    repo.commit({"a.py": source(*"aXbc")})
    repo.write({"a.py": source(*"aXbcY"), "new.py": source(*"UVW")})
    repo.write({"old.py": None, "moved.py": source(*"klmnopqZ")})
    repo.write({"n": coverage({"a.py": "-+--+", "new.py": "--.", "moved.py": "--------"})})
    found = verdicts(repo, status=3)
    assert [found["patch"][key] for key in ("value", "base", "delta")] == [40, None, None]
    missed = [(each["path"], each["line"]) for each in found["patch"]["missed"]]
    assert missed == [("moved.py", 8), ("new.py", 1), ("new.py", 2)]
    assert (found["patch"]["breaches"][0]["by"], found["edge"]["status"]) == (10, "pass")
    assert repo.runs() == 1
    listed = "2 of 5 changed lines covered.\n  moved.py:8 not covered\n  new.py:1-2 not covered\n"
    assert listed in check(repo, status=3).stdout


def test_a_change_of_no_measured_line_passes(repo):
    define(repo, patch={"min_patch": 100})
    repo.commit({"a.py": source(*"abc")})
    repo.write({"a.py": source(*"aX"), "README": "new\n", "n": coverage({"a.py": "-."})})
    verdict = verdicts(repo)["patch"]
    assert (verdict["value"], verdict["missed"]) == (None, [])


def test_other_limits_hold_for_all_lines(repo):
    define(repo, patch={"min_patch": 100, "min": 60, "max_decrease": 50})
    repo.commit({"a.py": source("a"), "n": coverage({"a.py": "+"})})
    repo.write({"a.py": source(*"ab"), "n": coverage({"a.py": "-+"})})
    verdict = verdicts(repo, status=3)["patch"]
    assert (verdict["value"], verdict["overall"]) == (100, {"value": 50, "base": 100, "delta": -50})
    assert verdict["breaches"] == [{"limit": "min", "allowed": "60", "by": 10}]
    table = " ".join(check(repo, status=3).stdout.split())
    assert "patch 100 min_patch 100 overall 50 100 -50 min 60 broken by 10" in table


def with_entry(**entry):
    files = {"src/a.py": {"covered": 1, "total": 2, **entry}}
    return json.dumps({"percent": 50, "covered": 1, "total": 2, "files": files})


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (coverage({}), "has no files"),
        (coverage({"/x/y.py": "+", "../z.py": "+", "": "+", "src": "+"}), "no path"),
        (coverage({"a.py": "-", "n": "+"}), "whether a.py in the coverage report is"),
        (with_entry(), "which lines"),
        (with_entry(covered_lines=[[1, 1]]), "which lines"),
        (with_entry(covered_lines=[], missed_lines=[]), "which lines"),
        (with_entry(covered_lines=[1], missed_lines=[2]), "which lines"),
        (with_entry(covered_lines=[[1, 1]], missed_lines=[[3, 2]]), "which lines"),
        (findings(), "it is findings"),
        ("80", "`parse:` of cobertura"),
    ],
)
def test_a_report_that_cannot_be_matched_with_the_patch_never_passes(repo, data, said):
    define(repo, patch={"min_patch": 1})
    repo.commit()
    repo.write({"src/a.py": source(*"ab"), "lib/a.py": source("c"), "n": data})
    assert said in check(repo, status=1).stderr


def test_a_range_is_never_spelled_out_beyond_the_patch(repo):
    define(repo, patch={"min_patch": 50})
    repo.commit()
    data = with_entry(covered_lines=[[-(10**15), 1]], missed_lines=[[1, 10**15]])
    repo.write({"src/a.py": source(*"ab"), "n": data})
    assert verdicts(repo)["patch"]["missed"] == [{"path": "src/a.py", "line": 2}]


def judged(repo, before, after, report, **keys):
    """Return the percentage and the missed lines of a change, given the marks of its report."""
    define(repo, patch={"min_patch": 0, **keys})
    repo.commit(before)
    repo.write({**after, "n": coverage(report)})
    verdict = verdicts(repo)["patch"]
    return verdict["value"], [f"{each['path']}:{each['line']}" for each in verdict["missed"]]


def test_source_files_that_the_report_lacks_are_missed_and_named(repo):
    measured = ["src/a/a.js", "packages/one/src/a.js", "flat/a.py"]
    manifests = ["packages/one/package.json", "packages/other/package.json", "flat/setup.py"]
    sources = ["src/old.js", "src/b/b.tsx", "src/tools/b.js", "src/app.config.ts", "flat/b/b.py"]
    sources += ["packages/one/src/b.js", "packages/new/src/b.js", "src/latest.js"]
    others = ["vite.config.js", "scripts/b.js", "src/b.md", "src/b.json", "src/b.d.ts", "src/b.py"]
    others += ["src/b.test.js", "src/__tests__/b.js", "src/b.spec.ts", "src/gen/b.js"]
    others += [
        "packages/one/vite.config.js",
        "packages/other/src/b.js",
        "packages/new/package.json",
    ]
    others += ["packages/new/vite.config.js", "packages/new/scripts/b.js"]
    others += ["flat/setup.py", "flat/docs/conf.py", "flat/test_b.py", "flat/conftest.py"]
    before = dict.fromkeys([*measured, *manifests, "src/old.js"], "\n")
    after = dict.fromkeys([*sources, *others], "run()\n")
    after["src/ignored.js"] = "/* istanbul ignore file */\nrun()\n"
    report = dict.fromkeys([*measured, "/usr/lib/x.py"], "+")
    found = judged(repo, before, after, report, exclude=["gen/"])
    assert found == (0, sorted(f"{path}:1" for path in sources))
    assert "Not in the report, so not covered: flat/b/b.py" in check(repo).stdout


@pytest.mark.parametrize(
    "keys", [{"exclude": ["b*"]}, {"value": '.files |= del(.["b.py", "bb.py"])'}]
)
def test_a_check_leaves_out_files_whether_the_report_has_them_or_not(repo, keys):
    after = dict.fromkeys(["a.py", "b.py", "bb.py", "c.py"], "run()\n")
    assert judged(repo, {}, after, {"a.py": "+", "b.py": "-"}, **keys) == (50, ["c.py:1"])


def test_only_code_that_can_run_is_missed_in_a_file_that_the_report_lacks(repo):
    after = {
        "b.ts": "import {\n  a,\n} from './a'\n// why\n\nexport type B =\n  | 1\nrun(a)\n",
        "types.go": "package a\n\nconst (\n\tA = 1\n)\n\ntype B struct {\n\tc func()\n}\n",
        "b.go": "package a\n\nfunc B() { run() }\n",
    }
    measured = dict.fromkeys(["a.js", "a.go"], "+")
    assert judged(repo, measured, after, measured) == (0, ["b.go:3", "b.ts:8"])


def test_a_line_counts_as_the_statement_that_it_continues(repo):
    text = "a = f(\n  {0},\n  {0},\n)\nb = f(\n  {0},\n  # {0}\n\n  {0},\n)\nc = f(\n  {0},\n)\n"
    before, after = ({"a.py": text.format(each)} for each in "xy")
    value, missed = judged(repo, before, after, {"a.py": "+...-"})
    assert (round(value), missed) == (33, ["a.py:6", "a.py:9"])


def test_comments_and_layout_are_neither_missed_nor_covered(repo):
    before = {"a.js": "a('x', 1)\nb()\nc()\n"}
    after = {"a.js": 'a(\n  "x",\n  1,\n);\nb()\n// one\n/* two\nthree */\n\nd()\nc()\n'}
    assert judged(repo, before, after, {"a.js": "----++---++"}) == (100, [])


@pytest.mark.parametrize("written", ["../x/src/a.py", "/ci/b/SRC/A.py", "src/a.py #2"])
def test_a_path_that_may_be_a_changed_file_is_an_error(repo, written):
    define(repo, patch={"min_patch": 1})
    repo.commit()
    repo.write({"p/src/a.py": source("a"), "n": coverage({written: "-", "n": "+"})})
    assert "cannot tell whether" in check(repo, status=1).stderr


def test_two_entries_for_one_file_are_an_error(repo):
    define(repo, patch={"min_patch": 1})
    repo.commit()
    repo.write({"a.py": source("a"), "n": coverage({"a.py": "-", "./a.py": "+"})})
    assert "lists a.py twice" in check(repo, status=1).stderr


@pytest.mark.parametrize("recorded", [False, True])
def test_the_reports_of_packages_are_kept_apart(repo, recorded):
    run = 'cp -R a b "$GRAFT_OUTPUT"; rm "$GRAFT_OUTPUT"/*/i.js'
    repo.define({"c": {"run": run, "parse": "lcov"}})
    for hits, package in enumerate("ab"):
        repo.commit(
            {f"{package}/i.js": "", f"{package}/cov": f"SF:i.js\nDA:1,{hits}\nend_of_record"}
        )
    if recorded:
        repo.graft("state", "record", "c", "cov", "../b/cov", cwd="a")
    covered = {path: file["covered"] for path, file in repo.data("c")["files"].items()}
    assert covered == {"a/i.js": 0, "b/i.js": 1}

"""`--by` in `history`, `diff` and `report`, and the files that `diff` names."""

import csv
import json
import random
import re
from collections import Counter

import pytest

import graft
from tests.history.results import coverage, findings
from tests.history.series import data, history, series
from tests.support import seeds

NARROW = {"COLUMNS": "80"}


def counted(repo, *trees, **query):
    repo.define({"n": {"files": ["*.txt"], **(query or {"count": "lines"})}})
    for tree in trees:
        repo.commit({path: size and f"{path}\n" * size for path, size in tree.items()})


def table(repo, *args):
    head, *rows = csv.reader(history(repo, *args, "--format=csv").stdout.splitlines())
    return {name: [row[at] for row in rows] for at, name in enumerate(head) if at > 2}


def diff(repo, *args, **options):
    return repo.graft("state", "diff", "n", *args, **options).stdout


def test_a_group_is_zero_where_it_has_no_files(repo):
    counted(repo, {"a.txt": 1}, {"src/b.txt": 2}, {"a.txt": None, "total/c.txt": 4})
    by = [{".": 1, "src": 0, "total": 0}, {".": 1, "src": 2, "total": 0}]
    assert [each["by"] for each in data(repo, "--by=directory")[:2]] == by
    assert data(repo, "--by=directory", "--jq=.by.src") == [0, 2, 2]
    columns = {"total": "136", ".": "110", "src": "022", "by.total": "004", "error": ""}
    assert {k: "".join(v) for k, v in table(repo, "--by=directory").items()} == columns
    assert "| 6 (+3) | 0 (-1) | 2 | 4 (+4) |" in (
        history(repo, "--by=directory", "--format=markdown").stdout
    )
    shown = history(repo, "--by=directory", env=NARROW).stdout.splitlines()
    assert shown[0].split()[3:] == ["total", "+/-", "by.total", "src", "."]
    assert shown[3].split()[3:] == ["6", "+3", "4", "2", "0"]


@pytest.mark.parametrize("seed", seeds(2))
def test_groups_agree_with_git_on_all_branches(repo, seed):
    dice = random.Random(seed)
    counted(repo, {"a.txt": 1})
    for step in range(4):
        repo.git("checkout", "-qb", f"side{step}")
        for branch in (f"side{step}", "main"):
            repo.git("checkout", "-q", branch)
            for path in sorted(repo.path.glob("*/*.txt")):
                if dice.random() < 0.3:
                    path.unlink()
            repo.commit({f"{dice.choice('wxyz')}/{branch}.txt": "1\n" * dice.randint(1, 9)})
        repo.git("merge", "-qs", "ours", "-m", "merge", f"side{step}")
    project = graft.Project.open(repo.path)
    for row in project.history("n", all=True, all_parents=True, by="directory"):
        expected = Counter()
        for line in repo.git("grep", "-c", "", row.commit, "--", "*.txt").splitlines():
            _, path, count = line.split(":")
            expected[path.rpartition("/")[0] or "."] += int(count)
        assert +Counter(row.data["by"]) == expected and row.data["total"] == expected.total()


def test_findings_show_counts_and_gaps_stay_gaps(repo):
    a, b = ("x/a", 1, "R"), ("y/b", 1, "R")
    series(repo, [findings(a), "{", findings(b, b), "7"])
    found = data(repo, "--by=directory")
    assert found[0]["by"]["y"] == found[2]["by"]["x"] == {"count": 0, "findings": []}
    assert found[1] is found[3] is None
    columns = table(repo, "--by=directory")
    assert "cannot group" in columns.pop("error")[3]
    assert columns == {
        "total": ["1", "", "2", ""],
        "x": ["1", "", "0", ""],
        "y": ["0", "", "2", ""],
    }
    assert table(repo, "--by=directory", "--jq=.by")["y.count"] == ["0", "", "2", ""]
    assert history(repo, "--by=directory", env=NARROW).stdout.count("└") == 2


def test_coverage_shows_each_groups_summary(repo):
    series(repo, [coverage({"x/a": (1, 2)}), coverage({"x/a": (1, 2), "y/b": (2, 2)})])
    columns = table(repo, "--by=directory")
    assert columns["y: covered"] == ["0", "2"] and columns["y: percent"] == ["null", "100.0"]
    shown = history(repo, "--by=directory", env=NARROW).stdout
    assert "total: percent" in shown and "covered" not in shown


def test_a_table_of_many_groups_names_those_that_moved(repo):
    many = {f"a/rather/long/directory/file{at}.txt": at for at in range(1, 41)}
    counted(repo, many, {"b.txt": 3, "c.txt": 50}, dict.fromkeys(many, 1))
    shown = history(repo, "--by=file", env=NARROW).stdout.splitlines()
    assert max(map(len, shown)) <= 80 and len(shown) < 32
    assert shown[3] == "    c.txt +50, b.txt +3"
    assert shown[5] == "    a/rather/long/directory/file40.txt -39 and 38 more"
    assert shown[-2] == "and 22 more groups" and "--format csv" in shown[-1]


def test_a_querys_own_by_chooses_only_the_reports_charts(repo):
    counted(repo, {"x/a.txt": 1, "y/b.txt": 2}, count="lines", by="directory")
    assert data(repo) == [3] and repo.data("n") == 3

    def charts(*args):
        repo.graft("state", "report", "-o", page := repo.path.parent / "r.html", *args)
        return re.findall('"label":"([^"]*)","role"', page.read_text())

    assert charts() == ["y", "x", "total"]
    assert charts("--by=extension") == [".txt", "total"]


def test_a_report_charts_a_query_without_groups_as_a_whole(repo):
    series(repo, [1])
    command = "state", "report", "-o", "../r.html", "--by=file"
    assert "charted as a whole" in repo.graft(*command).stderr
    assert "cannot group 'n'" in repo.graft(*command, "n", status=1).stderr


def test_diff_names_the_files_that_moved_the_number(repo):
    counted(repo, {"same.txt": 9, "grown.txt": 20, "edit.txt": 1, "gone.txt": 3})
    repo.git("mv", "same.txt", "same2.txt")
    repo.git("mv", "grown.txt", "grown2.txt")
    repo.write({"grown2.txt": "grown.txt\n" * 21, "edit.txt": "1\n" * 6, "gone.txt": None})
    repo.write({"new.txt": "2\n2\n"})
    assert [line.split() for line in diff(repo, "HEAD").splitlines()[1:]] == [
        ["value", "33", "38", "+5"],
        [],
        ["file", "old", "new", "delta"],
        ["edit.txt", "1", "6", "+5"],
        ["gone.txt", "3", "-3"],
        ["new.txt", "2", "+2"],
        ["grown.txt", "→", "grown2.txt", "20", "21", "+1"],
    ]
    total, *files = json.loads(diff(repo, "HEAD", "--json"))
    assert total == {"path": ".", "change": "changed", "old": 33, "new": 38, "delta": 5}
    assert files[1] == {
        "path": ".",
        "change": "removed",
        "old": 3,
        "new": None,
        "delta": -3,
        "file": "gone.txt",
    }
    assert files[3]["old_file"] == "grown.txt" and sum(each["delta"] for each in files) == 5


def test_diff_shows_the_keys_of_the_files_own_values(repo):
    trees = {"a.txt": 1, "b.txt": 1}, {"a.txt": 3, "b.txt": 2}
    counted(repo, *trees, match={"a": "a", "b": "b"})

    def files(*args):
        found = json.loads(diff(repo, "HEAD~", "HEAD", "--json", *args))
        return [(each["file"], each["path"], each["delta"]) for each in found if "file" in each]

    assert files("--jq=.b") == [("b.txt", ".b", 1)]
    counted(repo, match={"a": "a", "b": "b"}, jq=".a / .b")
    assert files() == [("a.txt", ".a", 2), ("b.txt", ".b", 1)]


def test_diff_cuts_a_long_list_for_people_only(repo):
    counted(repo, {}, {f"{'deep/' * 20}{at}.txt": 1 for at in range(25)})
    shown = diff(repo, "HEAD~", "HEAD", env=NARROW).splitlines()
    assert shown[-1] == "and 5 more; see --format json" and max(map(len, shown)) <= 80
    assert len(json.loads(diff(repo, "HEAD~", "HEAD", "--json"))) == 26


def test_diff_by_lists_groups(repo):
    a, b = ("x/a", 1, "R"), ("y/b", 1, "R")
    series(repo, [findings(a), findings(b, b)])
    found = json.loads(diff(repo, "HEAD~", "HEAD", "--by=directory", "--json"))
    assert [(it["path"], it.get("group"), it["old"], it["new"]) for it in found] == [
        (".total.count", None, 1, 2),
        (".by.y.count", "y", 0, 2),
        (".by.x.count", "x", 1, 0),
    ]
    assert diff(repo, "HEAD~", "HEAD", "--by=directory", "--jq=.by.y.count").split()[-1] == "+2"


def test_unmeasured_commits_are_not_zero(repo):
    counted(repo, {"x/a.txt": 1}, {"x/a.txt": 2})
    repo.data("n")
    shown = history(repo, "--by=directory", "--cached", env=NARROW).stdout.splitlines()
    assert [line.split()[3:] for line in shown[1:3]] == [["·", "·"], ["2", "2"]]
    assert table(repo, "--by=directory", "--cached")["x"] == ["", "2"]

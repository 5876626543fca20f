"""`graft state query --by`."""

import json
import os

import pytest

import graft
from tests.checks.results import cases, coverage, findings
from tests.support import COUNT

LINES = {"files": ["**", "!graft.yaml", "!CODEOWNERS"], "count": "lines"}
FILES = {"Makefile": "1\n", "src/a.py": "1\n2\n", "src/ui/b.py": "1\n" * 4, "doc/c.md": "1\n" * 8}


@pytest.fixture
def lines(repo):
    repo.define({"n": LINES})
    repo.commit(FILES)
    return repo


def test_each_grouping_adds_up_and_is_not_filed(lines):
    lines.write({"CODEOWNERS": "\ufeff*.py @ana @bob\r\n/src/ui/ @cy\r\n"})
    for by, groups in {
        "directory": {".": 1, "doc": 8, "src": 6},
        "directory:2": {".": 1, "doc": 8, "src": 2, "src/ui": 4},
        "extension": {"(none)": 1, ".md": 8, ".py": 6},
        "owner": {"(unowned)": 9, "@ana @bob": 2, "@cy": 4},
        "file": {path: text.count("\n") for path, text in FILES.items()},
    }.items():
        assert lines.data("n", "--by", by) == {"total": 15, "by": groups}
    assert lines.data("n", "--cached") == 15
    assert lines.graft("state", "query", "n", "--by=directory", "--jq=.by.src").stdout == "6\n"
    assert graft.Project.open(lines.path).query("n", by="directory").data["by"]["doc"] == 8


def test_edits_staged_files_and_odd_names(lines):
    lines.write({"doc/c.md": None})
    lines.git("add", "-A")
    lines.write({os.fsdecode(b"caf\xe9/a"): "1\n", 'a"\nb/c': "1\n"})
    odd = {'a"\nb': 1, "caf\udce9": 1}
    assert lines.data("n", "--by=directory")["by"] == {".": 1, "src": 6, **odd}
    assert lines.data("n", "--by=directory", "--staged")["by"] == {".": 1, "src": 6}
    assert lines.data("n", "--by=directory", "--commit=HEAD")["total"] == 15


@pytest.mark.fresh
def test_a_repeat_is_a_receipt_hit_until_codeowners_changes(lines):
    def ask():
        done = lines.graft(
            *["state", "query", "n", "--by", "owner", "--raw", "-c", "HEAD"],
            env={"PYTHONPROFILEIMPORTTIME": "1"},
        )
        replayed = "pygit2" not in done.stderr
        return list(json.loads(done.stdout)["by"]), replayed, "no CODEOWNERS" in done.stderr

    assert [ask(), ask()] == [(["(unowned)"], hit, True) for hit in (False, True)]
    for place, owner in [("docs/", "@a"), ("docs/", "@b"), ("", "@c"), (".github/", "@d")]:
        lines.write({f"{place}CODEOWNERS": f"* {owner}\n"})
        assert [ask(), ask()] == [([owner], hit, False) for hit in (False, True)]


def test_a_bare_repository_has_the_owners_of_head(lines, tmp_path):
    lines.commit({"CODEOWNERS": "* @ana\n"})
    lines.git("clone", "-q", "--bare", ".", bare := tmp_path / "bare")
    project = graft.Project.open(bare, lines.path / "graft.yaml")
    assert project.query("n", by="owner").data["by"] == {"@ana": 15}


def test_the_querys_jq_applies_to_each_group(repo):
    repo.define({"n": {"files": ["*.txt"], "match": {"a": "a", "b": "b"}, "jq": ".a / .b"}})
    repo.commit({"x/1.txt": "a\nb\nb\n", "y/1.txt": "a\na\n"})
    assert repo.data("n", "--by=directory") == {"total": 1.5, "by": {"x": 0.5, "y": None}}


def test_a_group_has_every_key_of_the_total(repo):
    each = """printf '{"x/a.txt": {"p": 1}, "y/a.txt": {"q": 0.5}}' #"""
    repo.define({"n": {"files": ["*.txt"], "each": each}})
    repo.commit({"x/a.txt": "1", "y/a.txt": "2", "z/a.txt": "3"})
    groups = {"x": {"p": 1, "q": 0}, "y": {"p": 0, "q": 0.5}, "z": {"p": 0, "q": 0}}
    assert repo.data("n", "--by=directory")["by"] == groups


def test_findings_are_grouped_by_their_paths_from_the_root_with_no_new_run(repo):
    paths = ["./a.py", "a.py", "ui/b.py", None, "/usr/lib/python3.11/os.py"]
    config = json.dumps({"state": {"n": COUNT + "cat n"}})
    listed = findings(*((path, 1, "R", "m") for path in paths))
    repo.commit({"app/graft.yaml": config, "app/n": listed, "app/a.py": "", "app/ui/b.py": ""})
    whole = repo.data("n", cwd="app")
    data = repo.data("n", "--by=directory:2", cwd="app")
    counts = {"(no path)": 1, "(outside)": 1, "app": 2, "app/ui": 1}
    assert {name: each["count"] for name, each in data["by"].items()} == counts
    assert data["by"]["app/ui"]["findings"] == [whole["findings"][2] | {"path": "app/ui/b.py"}]
    assert data["total"]["count"] == 5 and repo.runs() == 1


def test_coverage_has_each_groups_percentage(repo):
    repo.define({"n": "cat n"})
    repo.commit({"n": coverage({"x/a": "+-", "x/b": "++", "y/c": ""})})
    groups = repo.data("n", "--by=directory")["by"]
    assert groups["x"] == json.loads(coverage({"x/a": "+-", "x/b": "++"}))
    assert groups["x"]["percent"] == 75 and groups["y"]["percent"] is None


@pytest.mark.parametrize(
    ("query", "result", "words"),
    [
        ({}, "3", "neither findings nor coverage"),
        ({}, cases(a="passed"), "is tests"),
        ({"parse": "junit"}, "", "parse: junit"),
        ({"jq": ".count"}, findings(), "its jq (graft.yaml:"),
        ({"jq": ".findings = []"}, findings(("a", 1, "R", "m")), ".count is 1"),
    ],
)
def test_other_results_have_no_groups(repo, query, result, words):
    repo.define({"n": {"run": "cat n", **query}})
    repo.commit({"n": result})
    for command in ("query n", "history n", "diff n HEAD"):
        assert words in repo.graft("state", *command.split(), "--by=file", status=1).stderr


def test_an_unknown_grouping_is_refused(lines):
    for by in ("dir", "directory:0", ""):
        assert "directory:DEPTH" in lines.graft("state", "query", "n", "--by", by, status=2).stderr
        with pytest.raises(graft.GraftError, match="cannot group by"):
            graft.Project.open(lines.path).query("n", by=by)

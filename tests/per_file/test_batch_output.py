"""How a command's output is split among the files of its batch."""

import json

import pytest

from graft.config import Query
from graft.errors import QueryFailed
from graft.parsers.formats import Report
from graft.per_file.measurers.each import output
from graft.query.command import reports
from tests.per_file.tools import python

BATCH = ["sub/a.py", "sub/d/b.py"]


def split(printed, parse="json", batch=BATCH):
    query = Query("q", {}, each="tool", parse=parse)
    paths = output.BatchPaths([*batch, "sub/tool.toml"], "/scratch/app", "sub/", ["/home/app"])
    content = printed if isinstance(printed, str) else json.dumps(printed)
    data = reports.parse(query, [Report("stdout", content.encode())], paths)
    values = output.split(query, data, batch, paths)
    return [json.loads(values[path]) for path in batch]


@pytest.mark.parametrize(
    "name",
    ["a.py", "./a.py", "../sub/a.py", "/scratch/app/sub/a.py", "file:///scratch/app/sub/%61.py"],
)
def test_spellings_of_a_path(name):
    assert split({name: 2}) == [2, None]


@pytest.mark.parametrize("name", ["b.py", "sub/a.py", "x/a.py", "/home/app/sub/a.py", "d\\b.py"])
def test_a_path_is_never_guessed(name):
    with pytest.raises(QueryFailed, match="not given"):
        split({name: 2})
    with pytest.raises(QueryFailed, match="not given"):
        split(f"{name}:1: wrong\n", "diagnostics")
    assert split({name: 2, "a.py": 1, "d/b.py": None}) == [1, None]


def test_output_about_needs_is_dropped():
    assert split({"tool.toml": 1}) == [None, None]
    assert split("tool.toml:1: old key\n", "diagnostics") == [[], []]


def test_a_name_with_replaced_bytes():
    assert split({"caf\ufffd.py": 1}, batch=["sub/caf\udce9.py"]) == [1]


def test_numbers():
    printed = '{"a.py": {"n": 0.1, "tiny": 1e-999999, "none": null}, "d/b.py": {"n": 1%s}}'
    assert split(printed % ("0" * 30)) == [{"n": 0.1, "tiny": 0}, {"n": 10**30}]


@pytest.mark.parametrize(
    ("printed", "cause"),
    [
        ("3", "other than an object"),
        ('{"a.py": "3"}', "no number"),
        ('{"a.py": true}', "no number"),
        ('{"a.py": [1]}', "no number"),
        ('{"a.py": {"n": {"m": 1}}}', "no number"),
        ('{"a.py": 1e999999}', "too large"),
        ('{"a.py": 1, "a.py": 2}', "two values"),
        ('{"a.py": 1, "./a.py": 2}', "two values"),
        ('{"count": 1, "findings": [{"message": "m"}]}', "without a path"),
        ('{"count": 1, "findings": [{"path": "a.py", "line": "1"}]}', "wrong shape"),
    ],
)
def test_bad_output(printed, cause):
    with pytest.raises(QueryFailed, match=cause):
        split(printed)


def test_findings_are_complete_sorted_and_without_the_scratch_path():
    later = {"path": "a.py", "line": 9, "message": "see /scratch/app/sub/x in /scratch/app"}
    printed = {"count": 2, "findings": [later, {"path": "./a.py", "rule": "R", "more": 1}]}
    blank = dict.fromkeys(["line", "column", "rule", "level", "message"]) | {"path": "sub/a.py"}
    expected = [blank | {"rule": "R"}, blank | {"line": 9, "message": "see sub/x in ."}]
    assert split(printed) == [expected, []]


def test_findings_equal_those_of_a_whole_checkout(repo):
    tool = 'grep -Hn TODO "$@" | sed "s|TODO| $PWD/x|" | sort -r'
    whole = {"run": f"set -- *.py */*.py; {tool}", "parse": "diagnostics"}
    repo.define({"q": {"files": "*.py", "each": tool, "parse": "diagnostics"}, "whole": whole})
    repo.commit({"a.py": "TODO\n" * 11, "a/b.py": "\nTODO\n", "B.py": "TODO\n", "c.py": ""})
    assert repo.data("q") == repo.data("whole")
    assert repo.data("q")["count"] == 13


def test_a_name_that_breaks_a_line_is_not_taken_for_another_file(repo):
    repo.define(
        {"q": {"files": "*.py", "each": 'printf "%s:1: m\\n" "$@"', "parse": "diagnostics"}}
    )
    repo.commit({"a\nb.py": "", "b.py": ""})
    assert "printed a finding in 'b.py'" in repo.graft("state", "query", "q", status=1).stderr


def test_no_findings_in_json_are_still_findings(repo):
    repo.define({"q": python("{'count': 0, 'findings': []}")})
    repo.commit()
    assert repo.data("q") == {"count": 0, "findings": []}

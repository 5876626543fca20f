"""Parse reports in process, against a tree that is only a dictionary."""

import json

import pytest

from graft.parsers.formats import BadReport, Report, parse
from graft.parsers.paths import PathResolver

ROOTS = ["/home/me/app", "/home/me/app/.git/graft/wt1"]

# One small, whole report of each format that has a kind.
SAMPLES = {
    "junit": '<testsuites>\n<testsuite name="s">\n<testcase classname="c" name="é日"/>\n'
    '<testcase classname="c" name="b"><failure>no</failure></testcase>\n</testsuite></testsuites>',
    "cobertura": '<coverage line-rate="1">\n<sources><source>src</source></sources><packages>\n'
    '<class filename="é日.py"><lines><line number="1" hits="2"/><line number="2" hits="0"/>'
    "</lines></class></packages></coverage>",
    "jacoco": '<report name="r">\n<package name="p"><sourcefile name="é日.java">\n'
    '<line nr="1" mi="0" ci="2"/></sourcefile></package></report>',
    "checkstyle": '<checkstyle>\n<file name="é日.js">\n<error line="1" column="2" severity="error"'
    ' message="m" source="r"/></file></checkstyle>',
    "lcov": "TN:\nSF:é日.c\nDA:1,1\nDA:2,0\nend_of_record",
    "gocover": "mode: set\nx.org/m/é日.go:1.2,3.4 2 1",
    "sarif": '{"version": "2.1.0",\n"runs": [{"tool": {"driver": {"rules": [{"id": "r"}]}},'
    ' "results": [{"ruleIndex": 0, "message": {"text": "é日"}, "locations": [{"physicalLocation":'
    ' {"artifactLocation": {"uri": "a.c"}, "region": {"startLine": 1}}}]}]}]}',
    "diagnostics": "é日.py:1:2: error: m  [r]\nb.py:3: warning: n",
}


class Tree:
    def __init__(self, files):
        self.files = files if isinstance(files, dict) else dict.fromkeys(files, "")
        self.listings = 0

    def has(self, path):
        return path in self.files

    def paths(self):
        self.listings += 1
        return self.files

    def read(self, path):
        return self.files[path].encode()


def raw(format, *contents, files=(), directory=""):
    reports = [
        Report(f"report{number}", content if isinstance(content, bytes) else content.encode())
        for number, content in enumerate(contents, 1)
    ]
    return parse(format, reports, PathResolver(Tree(files), directory, ROOTS))


def read(format, *contents, **tree):
    return json.loads(raw(format, *contents, **tree))


def refusal(format, *contents):
    with pytest.raises(BadReport) as caught:
        raw(format, *contents)
    assert "report" + str(len(contents)) in caught.value.cause
    return str(caught.value)


def rows(format, *contents, **tree):
    return [tuple(each.values()) for each in read(format, *contents, **tree)["findings"]]

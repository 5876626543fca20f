"""SARIF and Checkstyle."""

import json

import pytest

from tests.parsers.reading import refusal, rows


def sarif(*results, **run):
    return json.dumps({"version": "2.1.0", "runs": [{"results": results, **run}]})


def at(**artifact):
    return {"locations": [{"physicalLocation": {"artifactLocation": artifact}}]}


@pytest.mark.parametrize(
    "reference",
    [
        {"ruleId": "R"},
        {"ruleIndex": 0},
        {"rule": {"id": "R"}},
        {"rule": {"index": 0}},
        {"rule": {"index": 1, "toolComponent": {"index": 0}}},
    ],
)
def test_sarif_finds_the_rule_with_its_level_and_message(reference):
    rule = {
        "id": "R",
        "defaultConfiguration": {"level": "note"},
        "messageStrings": {"m": {"text": "{{{0}}} {1}"}},
    }
    tool = {"driver": {"rules": [rule]}, "extensions": [{"rules": [{"id": "other"}, rule]}]}
    text = sarif({**reference, "message": {"id": "m", "arguments": ["x"]}}, tool=tool)
    assert rows("sarif", text) == [(None, None, None, "R", "note", "{x} {1}")]


def test_sarif_locations():
    bases = {
        "SRC": {"uri": "src/", "uriBaseId": "ROOT"},
        "ROOT": {"uri": "file:///home/me/app/"},
        "LOOP": {"uriBaseId": "LOOP"},
    }
    results = at(uri="a%20b.c", uriBaseId="SRC"), at(index=0), at(uri="z.c", uriBaseId="LOOP")
    text = sarif(*results, originalUriBaseIds=bases, artifacts=[{"location": {"uri": "c%25.c"}}])
    assert [row[0] for row in rows("sarif", text)] == ["c%.c", "src/a b.c", "z.c"]


def test_sarif_results_that_are_no_findings():
    text = sarif(
        {"ruleId": "a", "suppressions": [{"kind": "inSource"}]},
        {"ruleId": "b", "suppressions": [{"status": "rejected"}]},
        {"ruleId": "c", "suppressions": []},
        {"ruleId": "d", "kind": "pass"},
        {"ruleId": "e", "baselineState": "absent"},
    )
    assert [row[3:5] for row in rows("sarif", text, sarif())] == [
        ("b", "warning"),
        ("c", "warning"),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (sarif(invocations=[{"executionSuccessful": False}]), "the tool failed"),
        ('{"runs": [{"tool": {}}]}', "no `results`"),
        ('{"runs": []}', "no run"),
        ('{"version": "1.0.0", "runs": []}', "SARIF 1"),
        (sarif({"ruleId": 5}), "`ruleId`"),
        ("[]", "no `runs`"),
    ],
)
def test_sarif_of_a_failed_run_is_not_zero_findings(text, cause):
    assert cause in refusal("sarif", text)


def test_checkstyle():
    text = """<checkstyle><file name="/home/me/app/b.js">
        <error line="10" column="0" severity="Warning" message="in /home/me/app/a.js" source="r"/>
        <error line="9" column="undefined" message="m"/><error line="1" severity="ignore"/>
        </file><file name="clean.js"/><file name="a.js"><error line="0" message="n"/></file>
        </checkstyle>"""
    assert rows("checkstyle", text) == [
        ("a.js", None, None, None, None, "n"),
        ("b.js", 9, None, None, None, "m"),
        ("b.js", 10, 0, "r", "warning", "in a.js"),
    ]
    assert rows("checkstyle", "<checkstyle/>") == []


def test_checkstyle_that_crashed_on_a_file():
    text = '<checkstyle><file name="A"><exception>\nboom\nat x</exception></file></checkstyle>'
    assert "'boom'" in refusal("checkstyle", text)
    text = '<checkstyle><file name="A"><error message="Got an exception - x"/></file></checkstyle>'
    assert "exception - x" in refusal("checkstyle", text)


@pytest.mark.parametrize("key", ["toolExecutionNotifications", "toolConfigurationNotifications"])
def test_an_error_notification_means_that_the_tool_failed(key):
    def log(**fields):
        place = {"physicalLocation": {"artifactLocation": {"uri": "b.py"}}}
        note = {"message": {"text": "not read"}, "locations": [place], **fields}
        driver = {"notifications": [{"id": "n", "defaultConfiguration": {"level": "error"}}]}
        invocation = {"executionSuccessful": True, key: [note]}
        run = {"tool": {"driver": driver}, "results": [], "invocations": [invocation]}
        return json.dumps({"runs": [run]})

    assert "b.py: not read" in refusal("sarif", log(level="error"))
    assert "b.py: not read" in refusal("sarif", log(descriptor={"id": "n"}))
    assert rows("sarif", log(level="warning")) == rows("sarif", log()) == []

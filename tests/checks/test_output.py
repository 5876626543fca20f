"""Culprits and errors in each format of `graft state check`."""

import json

import pytest

from tests.checks.results import cases, check, coverage, define, findings, source

FORMATS = ("table", "markdown", "json", "github", "gitlab")


def printed(repo, format, status=3, **options):
    return check(repo, "--format", format, status=status, **options).stdout


@pytest.fixture
def lint(repo):
    define(repo, lint={"max_new": 0, "description": "Keep it tidy"})
    repo.commit({"n": findings()})
    return repo


def test_every_format_has_the_same_exit_status_and_names_the_cause(lint):
    for data, status, said in [
        (findings(), 0, ""),
        (findings(("a.py", 3, "E1", "too long")), 3, "too long"),
        ("3", 1, "it is not an object"),
    ]:
        lint.write({"n": data})
        assert all(said in printed(lint, format, status) for format in FORMATS)


def test_people_get_the_description_and_the_first_culprits_within_the_screen(lint):
    lint.write({"n": findings(*(("a.py", at, "E1", "word " * 30) for at in range(1, 26)))})
    for format in ("markdown", "table"):
        text = printed(lint, format, env={"COLUMNS": "80"})
        assert "Keep it tidy" in text and "25 new, 0 fixed" in text
        assert "a.py:20 E1 word" in text and "a.py:21" not in text
        assert "and 5 more; see --format json" in text
    assert max(map(len, text.splitlines())) <= 80


def test_messages_stay_text(lint):
    message = "::add-mask::x\n::stop ##[error]\x1b[2J <b> @me [a](b)"
    lint.write({"n": findings((None, None, None, message), (None, None, None, "# title"))})
    table, markdown = printed(lint, "table"), printed(lint, "markdown")
    assert r"  \u003a:add-mask::x\n::stop \u0023#[error]\x1b[2J" in table
    assert r"##\[error\]\\x1b\[2J &lt;b&gt; @&#8203;me \[a\](b)" in markdown
    assert "- \\# title" in markdown


def test_a_failing_command_cannot_start_a_workflow_command(repo):
    run = "printf 'a\\n ::add-mask::x\\n' >&2; exit 1"
    repo.define({"n": run}, checks={"c": {"query": "n", "max": 0}})
    repo.commit()
    done = check(repo, "--format=github", status=1)
    assert [line.split()[0] for line in done.stdout.splitlines()] == ["::notice", "::error"]
    assert "::add-mask::x" in done.stdout and r" \u003a:add-mask::x" in done.stderr


def test_github_gets_the_summary_first_and_escaped_annotations(repo):
    define(repo, lint={"max_new": 0}, lax={"max_new": 9}, size={"value": ".count", "max": 0})
    repo.commit({"n": findings()})
    repo.write({"n": findings(("a,b:c.py", 3, "E1", "5%\r\n::x\x1b"))})
    summary, *rest = printed(repo, "github").splitlines()
    assert summary.startswith("::notice title=graft state check::1 of 3 checks passed")
    assert "%0AFAIL lint: max_new 0 broken by 1. 1 new, 0 fixed.%0A" in summary
    text = r"a,b:c.py:3 E1 5%25%0D%0A::x\x1b"
    assert rest == [
        "::error title=size::size: max 0 broken by 1 (1)",
        f"::error file=a%2Cb%3Ac.py,line=3,title=lint%3A E1::{text}",
        f"::warning file=a%2Cb%3Ac.py,line=3,title=lax%3A E1::{text}",
    ]


def test_missed_lines_are_annotated_as_ranges(repo):
    define(repo, patch={"min_patch": 80})
    repo.commit()
    repo.write({"a.py": source(*"abc"), "n": coverage({"a.py": "+--"})})
    assert "::error file=a.py,line=2,endLine=3," in printed(repo, "github")
    [issue] = json.loads(printed(repo, "gitlab"))
    assert issue["location"] == {"path": "a.py", "lines": {"begin": 2, "end": 3}}


def test_gitlab_fingerprints_tell_twins_apart_and_survive_a_shift(lint):
    def fingerprints(*lines):
        lint.write({"n": findings(*(("a.py", at, "E1", f"see line {at - 1}") for at in lines))})
        return [each["fingerprint"] for each in json.loads(printed(lint, "gitlab"))]

    before = fingerprints(2, 5)
    assert len(set(before)) == 2 and fingerprints(12, 15) == before


def test_gitlab_puts_what_has_no_file_on_the_check(repo):
    define(repo, tests={"max_new": 0, "max": 0})
    repo.commit({"n": cases(), "sub/file": ""})
    repo.write({"n": cases(t1="failed")})
    issues = json.loads(printed(repo, "gitlab", cwd="sub"))
    assert [each["description"] for each in issues] == [
        "tests: max 0 broken by 1 (from 0 to 1)",
        "failed t1",
    ]
    for each in issues:
        assert (each["check_name"], each["severity"]) == ("tests", "major")
        assert each["location"] == {"path": "graft.yaml", "lines": {"begin": 4}}


def test_the_report_page_shows_every_sort_of_verdict(repo):
    pytest.importorskip("plotly")
    define(repo, lint={"max_new": 0}, keys={"value": '{"<all>": .count}', "max": 0})
    repo.commit({"n": findings()})
    repo.write({"n": findings(("a.py", 3, "E1", "too long"))})
    repo.graft("state", "report", "--output", page := repo.path.parent / "page.html")
    assert "max_new 0 broken by 1" in page.read_text()
    assert "&lt;all&gt;: max 0 broken by 1" in page.read_text()

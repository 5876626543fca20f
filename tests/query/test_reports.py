"""`parse` and `$GRAFT_OUTPUT` in real runs. tests/parsers has the formats themselves."""

import json

import pytest

from tests.support import COUNT, require


def junit(name, body=""):
    case = f'<testcase classname="c" name="{name}">{body}</testcase>'
    return f"echo '<testsuite>{case}</testsuite>'"


@pytest.mark.parametrize("flags", [(), ("--commit", "HEAD~")])
def test_files_in_the_output_directory_are_read_instead_of_stdout(repo, flags):
    run = (
        f'{COUNT} test -z "$(ls -A "$GRAFT_OUTPUT")" || exit 9; echo 2 tests ran; '
        f'mkdir "$GRAFT_OUTPUT/deep"; {junit("a")} > "$GRAFT_OUTPUT/a.xml"; '
        f'{junit("b", "<failure/>")} > "$GRAFT_OUTPUT/deep/b.xml"'
    )
    repo.define({"tests": {"run": run, "parse": "junit"}})
    repo.commit()
    repo.commit()
    before = repo.snapshot()
    for _ in range(2):
        assert repo.data("tests", *flags)["cases"] == {"c::a": "passed", "c::b": "failed"}
    assert (repo.runs(), repo.snapshot()) == (1, before)


def test_a_sweep_never_reads_an_earlier_commits_report(repo):
    run = f'if [ -e works ]; then {junit("a")} > "$GRAFT_OUTPUT/a.xml"; fi'
    repo.define({"tests": {"run": run, "parse": "junit"}})
    repo.commit({"works": ""})
    repo.commit({"works": None})
    first, second = json.loads(repo.graft("state", "history", "tests", "--json").stdout)
    assert first["data"]["tests"] == 1 and "error" in second


def test_the_output_directory_never_shows_in_an_answer(repo):
    repo.define({"where": COUNT + 'echo "\\"$GRAFT_OUTPUT/x\\""'})
    repo.commit()
    assert repo.data("where") == repo.data("where") == "$GRAFT_OUTPUT/x"
    assert repo.runs() == 1


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"run": 'echo "<testsuite>" > "$GRAFT_OUTPUT/j.xml"'}, "$GRAFT_OUTPUT/j.xml"),
        ({"run": 'mkfifo "$GRAFT_OUTPUT/pipe"'}, "$GRAFT_OUTPUT/pipe"),
        ({"run": "echo crashed >&2"}, "crashed"),
        ({"run": junit("a", "<failure/>") + "; exit 1"}, "exit_codes"),
        (
            {"run": "echo oops >&2; exit 1", "exit_codes": [0, 1], "parse": "diagnostics"},
            "yet printed no diagnostics",
        ),
    ],
)
def test_a_missing_or_broken_report_is_an_error_and_not_cached(repo, query, message):
    repo.define({"q": {"parse": "junit", **query}})
    repo.commit()
    assert message in repo.graft("state", "query", "q", status=1).stderr
    assert repo.entries() == []


def test_diagnostics_that_went_to_stderr_are_not_zero_findings_in_silence(repo):
    repo.define({"q": {"run": "echo 'a.c:1:2: warning: unused' >&2", "parse": "diagnostics"}})
    repo.commit({"a.c": ""})
    assert "2>&1" in repo.graft("state", "query", "q", status=1).stderr


def test_parse_comes_before_jq_and_the_schema(repo):
    query = {"run": "printf 'a\\nb\\n'", "parse": "lines", "jq": "length", "schema": {"const": 2}}
    repo.define({"q": query})
    repo.commit()
    assert repo.data("q") == 2


@pytest.mark.parametrize("format", ["sarif", "concise"])
def test_ruffs_paths_are_from_the_root_wherever_it_ran(repo, format):
    require("ruff")
    run = f"ruff check --isolated --no-cache --select F --output-format {format} ."
    parse = "sarif" if format == "sarif" else "diagnostics"
    query = json.dumps({"state": {"lint": {"run": run, "exit_codes": [0, 1], "parse": parse}}})
    repo.commit({"web/graft.yaml": query, "web/a b.py": "import os\n", "a b.py": ""})
    repo.commit()
    for flags in ((), ("--commit", "HEAD~")):
        (finding,) = repo.data("lint", *flags, cwd="web")["findings"]
        assert (finding["path"], finding["line"], finding["rule"]) == ("web/a b.py", 1, "F401")


def test_the_output_directory_is_no_change_even_if_tmpdir_is_in_the_checkout(repo):
    repo.define({"q": COUNT + 'echo 1 > "$GRAFT_OUTPUT/value"'})
    repo.commit({"tmp/.keep": ""})
    for _ in range(2):
        answer = repo.query("q", env={"TMPDIR": str(repo.path / "tmp")})
        assert (answer["data"], answer["metadata"]["dirty"], repo.runs()) == (1, False, 1)

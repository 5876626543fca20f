"""`graft state record`, and queries with `source: recorded`."""

import json

import pytest

from tests.support import COUNT, Repo

JUNIT = '<testsuite><testcase classname="a" name="%s">%s</testcase></testsuite>'


@pytest.fixture
def project(repo):
    repo.define(
        {
            "seconds": {"source": "recorded", "unit": "s"},
            "tests": {"run": COUNT + "false", "parse": "junit"},
            "lint": {"source": "recorded", "parse": "diagnostics", "cache": {"inputs": "*.py"}},
            "positive": {"source": "recorded", "jq": ".n", "schema": {"minimum": 1}},
            "minutes": {"compose": ["seconds"], "jq": ".seconds / 60"},
            "count": COUNT + "echo 1",
        }
    )
    repo.commit({"src/a.py": "pass\n"})
    return repo


def record(repo, *args, **options):
    return repo.graft("state", "record", *args, **options)


def test_a_record_answers_its_commit_and_no_other(project):
    assert "no record of 'seconds'" in project.graft("state", "query", "seconds", status=3).stderr
    record(project, "seconds", input="120\n")
    answer = project.query("seconds")
    assert (answer["data"], answer["metadata"]["ran"]) == (120, "recorded")
    assert project.data("minutes") == 2
    project.commit()
    project.graft("state", "query", "seconds", status=3)
    project.graft("state", "query", "minutes", status=3)
    assert project.data("seconds", "--commit", "HEAD~") == 120


def test_a_new_record_replaces_the_old_one_and_refresh_keeps_it(project):
    for value in (60, 180):
        record(project, "seconds", input=str(value))
        for _ in range(2):
            assert (project.data("seconds"), project.data("minutes")) == (value, value / 60)
    assert project.data("seconds", "--refresh") == 180
    assert project.data("minutes", "--refresh") == 3


def test_edits_of_tracked_files_are_neither_recorded_nor_answered(project):
    record(project, "seconds", input="1")
    project.write({"report.txt": ""})
    assert project.data("seconds") == 1
    project.write({"src/a.py": "edited\n"})
    assert "src/a.py" in record(project, "seconds", input="2", status=1).stderr
    assert "working tree" in project.graft("state", "query", "seconds", status=3).stderr
    project.git("add", "src/a.py")
    project.graft("state", "query", "seconds", "--staged", status=3)
    record(project, "seconds", "--commit", "HEAD", input="3")
    assert project.data("seconds", "--commit", "HEAD") == 3


def test_reports_merge_and_spare_the_run_although_they_lie_in_the_checkout(project):
    project.write({"out/1.xml": JUNIT % ("x", ""), "out/2.xml": JUNIT % ("y", "<failure/>")})
    record(project, "tests", "out", "out/../out")
    assert project.data("tests")["failed"] == 1
    history = project.graft("state", "history", "tests", "--json").stdout
    assert json.loads(history)[0]["data"]["tests"] == 2
    assert project.graft("state", "diff", "tests", "HEAD").stdout == "No differences.\n"
    assert project.runs() == 0
    project.write({"test_new.py": ""})
    project.graft("state", "query", "tests", status=1)  # another untracked file may be a test
    assert project.runs() == 1


def test_paths_of_another_machine_become_the_repositorys(project):
    record(project, "lint", input="/home/runner/work/app/app/src/a.py:1:1: E1 bad\n")
    project.commit({"README": ""})  # outside the inputs
    assert project.data("lint")["findings"][0]["path"] == "src/a.py"
    record(project, "lint", input="")
    assert project.data("lint", "--commit", "HEAD~")["count"] == 0


@pytest.mark.parametrize(
    ("args", "content", "message"),
    [
        (["positive"], '{"n": 0}', "breaks its schema"),
        (["positive"], "", "stdin"),
        (["positive", "absent.json"], "", "absent.json"),
        (["positive", "--commit", "nope"], '{"n": 5}', "unknown revision"),
        (["minutes"], "1", "only composes"),
        (["tests"], "<testsuite><testcase", "stdin"),
    ],
)
def test_bad_input_leaves_the_old_record(project, args, content, message):
    record(project, "positive", input='{"n": 4}')
    assert message in record(project, *args, input=content, status=1).stderr
    assert project.data("positive") == 4


def test_a_cache_that_cannot_be_written_is_an_error(project, tmp_path):
    (tmp_path / "file").touch()
    env = {"GRAFT_CACHE_DIR": str(tmp_path / "file/cache")}
    assert "nothing was recorded" in record(project, "seconds", input="1", env=env, status=1).stderr


def test_records_are_shared(project, tmp_path):
    record(project, "seconds", input="7")
    project.git("clone", "-q", "--bare", ".", "../origin.git")
    project.git("remote", "add", "origin", "../origin.git")
    project.graft("state", "push")
    project.git("clone", "-q", "../origin.git", "../other")
    (other := Repo(tmp_path / "other")).graft("state", "pull")
    assert other.data("seconds") == 7


def test_prune_spares_what_no_run_can_replace(project):
    record(project, "seconds", input="7")
    project.data("count")
    project.graft("state", "prune", "--max-size", "0", "--older-than", "0")
    assert project.data("seconds") == 7
    project.graft("state", "query", "count", "--cached", status=3)
    project.graft("state", "invalidate", "seconds")
    project.graft("state", "query", "seconds", status=3)


def test_a_unit_is_no_part_of_the_key_but_jq_is(project):
    record(project, "seconds", input="7")
    project.define({"seconds": {"source": "recorded", "unit": "seconds"}})
    assert project.data("seconds", "--commit", "HEAD") == 7
    project.define({"seconds": {"source": "recorded", "jq": ". * 2"}})
    failed = project.graft("state", "query", "seconds", "--commit", "HEAD", status=3)
    assert "its definition has changed" in failed.stderr


def test_cached_says_when_a_result_ran_in_place(project):
    project.data("count")
    message = project.graft("state", "history", "count", "--cached", status=3).stderr
    assert "ran in place" in message and "graft state record count" in message
    record(project, "count", input="1")
    project.graft("state", "history", "count", "--cached")


@pytest.mark.parametrize("flags", [[], ["--commit", "HEAD"]])
@pytest.mark.parametrize(
    ("paths", "warning"),
    [
        ([], None),
        (["src/a.py", "/usr/include/x.h", "built.py"], None),
        (["src/a.py", "src/new.py"], "names untracked files"),
        (["other/b.py"], "no path of the report is in"),
    ],
)
def test_a_report_of_another_tree_gets_a_warning(project, flags, paths, warning):
    project.write({"src/new.py": "", "built.py": "", ".git/info/exclude": "built.py"})
    said = record(project, "lint", *flags, input="".join(f"{each}:1: bad\n" for each in paths))
    assert warning in said.stderr if warning else not said.stderr

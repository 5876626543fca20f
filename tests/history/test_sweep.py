"""What a sweep runs, what it reuses, and what it leaves."""

import json
import os
import signal

import pytest

from tests.history.series import READ, data, history, rows, series
from tests.support import unnamed, wait_until


def test_a_failing_commit_is_a_gap(repo):
    series(repo, [1, "exit", 3], run="grep -q exit n && { echo why >&2; exit 7; }; cat n")
    first, gap, last = rows(repo)
    assert (first["data"], last["data"]) == (1, 3)
    assert "7" in gap["error"] and "data" not in gap
    assert data(repo, "--strict", status=1) == [1, None, 3]
    assert "every commit failed" in history(repo, "HEAD~2..HEAD~", status=1).stderr


def test_a_filter_that_selects_nothing_is_an_error(repo):
    series(repo, ['{"a": 1}'])
    assert "selects nothing" in history(repo, "--jq", ".b", status=1).stderr


@pytest.mark.parametrize("jobs", [1, 3])
def test_equal_inputs_run_once(repo, jobs):
    series(repo, [1, 1, 2, 1, 3, 2], cache={"inputs": ["n"]})
    assert data(repo, "-j", jobs) == [1, 1, 2, 1, 3, 2]
    assert repo.runs() == 3


def test_jobs_run_at_once(repo):
    meet = 'echo >> "$RUN_LOG"; until [ $(wc -l < "$RUN_LOG") -ge 2 ]; do sleep 0.02; done; cat n'
    series(repo, [1, 2], run=meet, timeout=20)
    assert data(repo, "-j2") == [1, 2]


def test_cached_runs_nothing_and_passes_over_results_from_in_place(repo):
    series(repo, [1, 2], run=READ + " ignored 2>/dev/null || true")
    repo.write({".git/info/exclude": "ignored", "ignored": "0"})
    assert repo.data("n") == 20
    history(repo, "--cached", status=3)
    assert data(repo, "HEAD~") == [1]
    assert data(repo, "--cached") == [1, None]
    assert repo.runs() == 2
    assert data(repo) == [1, 2]


@pytest.mark.parametrize("keep", ["env", "deep/er/env"])
def test_only_kept_paths_survive(repo, keep):
    run = f"mkdir -p {keep}; echo >> {keep}/log; echo >> {keep}.log; cat {keep}/log {keep}.log"
    series(repo, [1, 2, 3], run=run + " | wc -l", keep=[keep])
    repo.commit({".gitattributes": "* text\n", ".gitmodules": ""})
    assert data(repo) == [2, 3, 4, 5]


def test_rows_stream_and_an_interrupt_loses_only_what_was_running(repo, tmp_path):
    hold, pid = tmp_path / "hold", tmp_path / "pid"
    hold.touch()
    run = (
        f"{READ}; if grep -q 3 n && [ -e {unnamed(hold)} ]; then echo $$ > {pid}; exec sleep 60; fi"
    )
    series(repo, [1, 2, 3, 4], run=run)
    before = repo.snapshot()
    with repo.start("state", "history", "n", "--format=jsonl") as process:
        assert [json.loads(process.stdout.readline())["data"] for _ in range(2)] == [1, 2]
        wait_until(lambda: pid.exists() and pid.read_text())
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == 130
    assert repo.snapshot() == before
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid.read_text()), 0)
    hold.unlink()
    assert data(repo) == [1, 2, 3, 4]
    assert repo.runs() == 5


def test_the_range_may_be_a_flag_as_for_report(repo):
    series(repo, [1, 2, 3])
    assert data(repo, "--range", "HEAD~2..HEAD") == [2, 3]
    assert "either" in history(repo, "HEAD", "--range", "HEAD", status=2).stderr


def test_a_filter_that_fails_is_not_blamed_on_the_cache(repo):
    series(repo, [1, 2])
    history(repo, "HEAD~")
    assert "jq failed" in history(repo, "--cached", "--jq", ".a", status=1).stderr


@pytest.mark.parametrize("harm", ["echo '* eol=crlf' >> {0}", "rm {0}; mkfifo {0}"])
def test_rules_that_a_command_spoils_are_restored_before_anything_is_written(repo, harm):
    repo.write({".gitattributes": "", ".gitignore": ""})
    harms = "; ".join(map(harm.format, (".gitattributes", ".gitignore")))
    series(repo, ["1\n", "2\n"], run=f"wc -c < n; {harms}")
    assert data(repo) == [2, 2]

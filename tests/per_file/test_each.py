"""How `each` is started: its batches, directory, arguments and variables."""

import json
import os
import signal
from pathlib import Path

import pytest

from tests.per_file.tools import checksums, checksums_on_disk, numbers, python, sweep
from tests.support import unnamed, wait_until

VERIFICATION = 1  # the run on a whole checkout, at the first use
ODD = ["a b.n", "new\nline.n", "-rf.n", "@args.n", "a=b.n", "caf\udce9.n", "é.n", "back\\slash.n"]


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_tool_starts_as_often_as_the_busiest_file_changed(repo, jobs):
    repo.define({"q": numbers()})
    state, expected = {}, []
    for step in range(12):
        repo.commit(change := {f"d/{step % 4}.n": str(step)})
        expected.append(sum(map(int, (state := state | change).values())))
    before = repo.snapshot()
    assert sweep(repo, "-j", jobs) == expected
    assert sweep(repo, "-j", jobs) == expected
    assert repo.runs() == 3 + VERIFICATION
    assert repo.snapshot() == before


def test_a_file_becomes_a_directory_and_back(repo):
    repo.define({"q": numbers()})
    repo.commit({"x.n": "1"})
    repo.commit({"x.n": None, "x.n/y.n": "2"})
    repo.git("rm", "-rq", "x.n")
    repo.commit({"x.n": "3"})
    assert sweep(repo) == [1, 2, 3]


def test_the_directory_holds_only_the_batch_and_its_needs(repo, tmp_path):
    log = 'find . ! -type d | sort | xargs >> "$HOME/seen"; mkdir cache; touch cache/x'
    in_batch = f"[ -e .git ] || {{ {log}; ! git rev-parse || exit 9; }}; "
    repo.define({"q": numbers(in_batch, needs=["conf*"])})
    (repo.path / "conf").symlink_to("conf.real")
    repo.commit({"a.n": "1", "d/b.n": "1", "other": "", "conf.real": "1"})
    repo.commit({"a.n": "2"})
    repo.commit({"conf.real": "2"})
    repo.git("init", "-q", os.environ["TMPDIR"])
    assert sweep(repo, "-j", 1) == [2, 3, 3]
    everything = "./a.n ./conf ./conf.real ./d/b.n"
    seen = (Path.home() / "seen").read_text().splitlines()
    assert seen == [everything, everything, "./a.n ./conf ./conf.real"]


def test_each_commit_has_its_own_needs(repo):
    repo.define(
        {"q": python("{p: int(open('rate').read()) for p in paths}", files="*.n", needs="rate")}
    )
    repo.commit({"a.n": "", "b.n": "", "rate": "1"})
    repo.commit({"rate": "5"})
    repo.commit({"rate": "1"})
    assert sweep(repo) == [2, 10, 2]
    repo.write({"rate": "7"})
    assert repo.data("q") == 14


def test_the_command_runs_in_the_projects_directory_with_its_variables(repo):
    script = 'echo "$* $GRAFT_QUERY $GRAFT_ROOT ${GRAFT_COMMIT-none} $X" > "$HOME/seen"; '
    script += """printf '{"%s/a.n": 4}' "$PWD" > "$GRAFT_OUTPUT/out"; exit 5"""
    repo.define({"q": {"files": "*.n", "each": script, "env": {"X": "y"}, "exit_codes": [5]}})
    (repo.path / "sub").mkdir()
    (repo.path / "graft.yaml").rename(repo.path / "sub/graft.yaml")
    repo.commit({"sub/a.n": "", "sub/-d/b.n": "", "outside.n": ""})
    assert repo.data("q", cwd="sub", env={"GRAFT_COMMIT": "outer"}) == 4
    assert (Path.home() / "seen").read_text() == f"./-d/b.n a.n q {repo.path}/sub none y\n"


@pytest.mark.parametrize("committed", [True, False])
def test_odd_names(repo, committed):
    plain = python("{p: int(p[0] not in '-@' and not p.startswith('a=')) for p in paths}")
    repo.define({"q": checksums(files="*.n"), "plain": plain | {"files": "*.n"}})
    repo.commit({name: name.encode(errors="replace") for name in ODD} if committed else {})
    if not committed:
        repo.write(dict.fromkeys(ODD, "new"))
    assert repo.data("q", "--verify") == checksums_on_disk(repo.path, ODD)
    assert repo.data("plain") == len(ODD)
    repo.write({"caf\udce9.n": "edited"})
    assert repo.data("q") == checksums_on_disk(repo.path, ODD)


def test_a_script_may_echo_a_name_that_is_not_utf8(repo):
    repo.define({"q": numbers()})
    repo.commit({"caf\udce9.n": "1"} | {"caf\udce8.n": "2"})
    assert repo.data("q") == 3


def test_many_long_paths_fit_the_limit_on_arguments(repo):
    repo.define({"q": numbers('/bin/echo "$*" > /dev/null || exit; ')})
    repo.commit({f"{'d' * 250}/{'e' * 240}{number}.n": "1" for number in range(500)})
    assert repo.data("q") == 500
    assert repo.runs() == 3 + VERIFICATION


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_sweep_leaves_nothing_and_goes_on(repo, number):
    once = unnamed(Path.home() / "once")
    wait = f'if [ "$(cat "$1")" = 2 -a ! -e {once} ]; then touch {once}; sleep 60; fi; '
    repo.define({"q": numbers(wait)})
    repo.commit({"a.n": "1"})
    assert sweep(repo) == [1]
    repo.commit({"a.n": "2"})
    with repo.start("state", "history", "q", "--all", "-j", 1, "--format", "jsonl") as process:
        process.stdout.readline()
        wait_until((Path.home() / "once").exists)
        process.send_signal(number)
        process.communicate(timeout=20)
    assert sweep(repo) == [1, 2]
    assert repo.runs() == 3 + VERIFICATION
    assert os.listdir(os.environ["TMPDIR"]) == []


def test_a_command_that_asks_for_its_own_query_is_a_cycle(repo):
    repo.define({"q": {"files": "*.n", "each": 'graft -C "$GRAFT_ROOT" state query q'}})
    repo.commit({"a.n": ""})
    assert "in a cycle" in repo.graft("state", "query", "q", status=1).stderr


def test_no_value_comes_from_files_that_a_cleaner_deleted(repo):
    repo.define({"q": {"files": "*.n", "each": 'rm -rf "$TMPDIR"/graft-tmp-*; echo {}'}})
    repo.commit({"a.n": ""})
    assert "deleted during the run" in repo.graft("state", "query", "q", status=1).stderr


def test_needs_that_no_commit_gets_are_named(repo):
    def warned(*needs):
        repo.define({"q": numbers(needs=list(needs))})
        return repo.graft("state", "history", "q").stderr

    repo.commit({"a.n": "1", "committed.toml": ""})
    repo.write({"new.toml": ""})
    assert warned("committed.toml", "optional.toml") == ""
    assert "'typo.toml'" in warned("typo.toml")
    assert "'new.toml'" in warned("committed.toml", "new.toml")


def test_values_of_different_shapes_name_their_files(repo):
    repo.define({"q": python("{p: 1 if p == 'a.n' else {'x': 1} for p in paths}", files="*.n")})
    repo.commit({"a.n": "", "b.n": ""})
    error = repo.graft("state", "query", "q", status=1).stderr
    assert "a.n has a number, b.n has an object" in error


def test_the_paths_of_findings_are_resolved_only_once(repo):
    query = python("{'count': 1, 'findings': [{'path': paths[0], 'rule': 'R'}]}", files="/a.n")
    repo.commit({"web/graft.yaml": json.dumps({"state": {"q": query}}), "web/web/a.n": ""})
    repo.commit({"web/a.n": ""})
    assert repo.data("q", cwd="web")["findings"][0]["path"] == "web/a.n"
    repo.write(
        {"web/graft.yaml": json.dumps({"state": {"q": query, "all": {"compose": "q", "jq": ".q"}}})}
    )
    assert list(repo.data("all", "--by", "file", cwd="web")["by"]) == ["web/a.n"]

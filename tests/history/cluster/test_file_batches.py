"""A cluster measures the batches of `each`, and the values land in this machine's cache."""

import json
import signal

from tests.file_queries import QUERY, SUMS, build, history, sums
from tests.support import wait_until


def test_rows_equal_a_local_sweep(repo, cluster, tmp_path):
    build(repo)
    repo.commit({"a.n": "bad"})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    (repo.path / "module").mkdir()
    repo.commit({"a.n": "4"})
    before = repo.snapshot()
    found = history(repo, "--scheduler", cluster.address).stdout
    assert (repo.runs(), cluster.leftovers(), repo.snapshot()) == (0, [], before)
    assert sums(repo, "--cached") == [*SUMS, None, 24]
    assert history(repo, env={"GRAFT_CACHE_DIR": str(tmp_path / "other")}).stdout == found


def test_tools_variables_needs_and_attributes_travel(repo, cluster):
    tool = 'echo "{\\"$1\\": $(( $(wc -c < "$1") * $(cat factor) + $FLAVOUR ))}"'
    repo.commit({"a.n": "1\n", "factor": "10"})
    repo.commit({"factor": "100"})
    repo.write({"tool.sh": tool, ".git/info/attributes": "*.n text eol=crlf\n"})
    cache = {"tools": ["tool.sh"], "env": ["FLAVOUR"]}
    each = 'sh "$GRAFT_ROOT/tool.sh" "$@"'
    repo.define({"n": {"files": ["*.n"], "each": each, "needs": ["factor"], "cache": cache}})
    assert sums(repo, "--scheduler", cluster.address, env={"FLAVOUR": "7"}) == [37, 307]


def test_a_composed_query_gets_the_sums_from_this_machine(repo, cluster):
    both = {"compose": ["n", "files"], "run": "cat", "jq": ".n + .files"}
    build(repo, files={"files": ["*.n"], "count": "files"}, both=both)
    repo.write({".git/info/attributes": "*.png binary\n"})
    done = history(repo, "--scheduler", cluster.address, name="both")
    expected = [each + 2 for each in SUMS]
    assert [row["data"] for row in json.loads(done.stdout)] == expected
    assert "'files' runs no command" in done.stderr
    assert (sums(repo, "--cached", name="both"), repo.runs()) == (expected, 0)
    assert {path.parent.name for path in repo.entries()} == {"both"}


def test_a_tool_that_fails_on_everything_is_one_error(repo, cluster):
    build(repo)
    repo.define({"n": QUERY | {"each": "exit 4"}})
    done = history(repo, "--scheduler", cluster.address, status=1)
    assert "every other file" in done.stderr
    assert cluster.leftovers() == []


def test_without_a_miss_nothing_is_sent(repo, cluster):
    build(repo)
    repo.commit({".gitattributes": "*.png filter=lfs\n", "a.n": "4"})  # which cannot travel
    assert "uses LFS" in history(repo, "--scheduler", cluster.address, status=1).stderr
    assert sums(repo) == sums(repo, "--scheduler", cluster.address)


def test_ctrl_c_keeps_the_values_that_have_arrived(repo, cluster, tmp_path):
    build(repo)
    wait = f'[ "$(cat a.n)" != 3 ] || {{ true > {tmp_path}/held; sleep 99; }}\n'
    repo.define({"n": QUERY | {"each": wait + QUERY["each"]}})
    arguments = "state", "history", "n", "--format", "jsonl", "--scheduler", cluster.address
    with repo.start(*arguments) as sweep:
        for _ in SUMS[:-1]:
            sweep.stdout.readline()
        wait_until((tmp_path / "held").exists)
        sweep.send_signal(signal.SIGINT)
        assert "Traceback" not in sweep.communicate(timeout=60)[1]
    assert (sweep.returncode, cluster.leftovers()) == (130, [])
    assert sums(repo, "--cached") == [*SUMS[:-1], None]

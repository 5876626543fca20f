"""The fast path: what it may load, and that it never differs from the full path."""

import os
import shutil
from pathlib import Path

import pytest

from tests.fastpath.receipts import fast_hit, loaded, receipts
from tests.support import COUNT, Repo

pytestmark = pytest.mark.fresh

LIBRARIES = {"pygit2", "yaml", "orjson", "jq", "rich", "pathspec", "jsonschema"}
QUERY = ("state", "query", "value")


@pytest.fixture
def repo(repo):
    repo.define({"value": COUNT + "cat value"})
    repo.commit({"value": '{"n": 1}', "sub/file": "x", ".gitignore": "*.log\n"})
    repo.git("tag", "-a", "-m", "release", "v1")
    repo.commit({"value": '{"n": 2, "größe": [1.10, 123456789012345678901234567890]}'})
    return repo


@pytest.mark.parametrize(
    "options",
    ["", "--raw --no-pretty", "--jq .n", "--commit v1", "--commit HEAD~1 --raw", "-C sub"],
)
def test_the_first_repeat_is_fast_and_prints_what_the_full_path_prints(repo, options):
    args = (*QUERY, *options.split())
    miss = repo.graft(*args).stdout

    assert fast_hit(repo, *args) == miss
    stdout, modules = loaded(repo, *args, env={"GRAFT_NO_RECEIPT": "1"})
    assert "pygit2" in modules
    assert stdout == miss
    assert repo.runs() == 1


def test_a_dirty_tree_in_a_linked_worktree_is_fast_too(repo, tmp_path):
    repo.git("worktree", "add", "-q", tmp_path / "linked")
    linked = Repo(tmp_path / "linked")
    linked.write({"value": "3", "new/file": "x"})
    miss = linked.graft(*QUERY, cwd="sub").stdout

    assert fast_hit(linked, *QUERY, cwd="sub") == miss


def test_a_commit_hit_stays_fast_whatever_happens_to_the_working_tree(repo):
    miss = repo.graft(*QUERY, "--commit", "v1").stdout
    repo.write({"value": "3", "sub/file": None, "new": "x"})

    assert fast_hit(repo, *QUERY, "--commit", "v1") == miss


def test_a_hit_on_the_full_path_makes_the_next_one_fast(repo):
    miss = repo.graft(*QUERY).stdout
    os.utime(repo.path / "value")

    assert repo.graft(*QUERY).stdout == miss
    assert fast_hit(repo, *QUERY) == miss
    assert repo.runs() == 1


@pytest.mark.parametrize("args", ["--help", "state query --help", "--version"])
def test_help_loads_the_parser_and_nothing_that_runs_commands(repo, args):
    any_parser = "import argparse; argparse.ArgumentParser().format_help()"  # 3.14's loads more
    stdout, modules = loaded(repo, *args.split(), besides=any_parser)

    assert "graft" in stdout
    assert "graft.cli.grammar" in modules
    assert modules & (LIBRARIES | {"subprocess", "dataclasses", "typing"}) == set()
    assert modules & {"graft.config", "graft.git", "graft.query"} == set()


def test_completing_a_query_name_loads_no_library_but_yaml(repo):
    stdout, modules = loaded(repo, "__complete", "queries")

    assert stdout.split()[0] == "value"
    assert modules & LIBRARIES <= {"yaml"}
    assert modules & {"graft.git", "graft.query", "subprocess"} == set()
    assert repo.runs() == 0


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-1],
        lambda data: bytes(len(data)),
        lambda data: data[::-1],
        lambda data: data.replace(b'"n": 2', b'"n": 7') if b'"n": 2' in data else data[1:],
    ],
    ids=["empty", "half", "last-byte", "zeroed", "garbage", "altered-answer"],
)
def test_a_damaged_receipt_is_passed_over_and_replaced(repo, damage):
    miss = repo.graft(*QUERY).stdout
    for receipt in receipts():
        receipt.write_bytes(damage(receipt.read_bytes()))

    assert repo.graft(*QUERY).stdout == miss
    assert fast_hit(repo, *QUERY) == miss
    assert repo.runs() == 1


def test_a_receipt_that_can_be_neither_read_nor_written_costs_only_time(repo):
    miss = repo.graft(*QUERY).stdout
    for receipt in receipts():
        receipt.unlink()
        (receipt / "obstacle").mkdir(parents=True)

    assert repo.graft(*QUERY).stdout == miss
    assert repo.runs() == 1


def test_a_receipt_does_not_outlive_its_cache_entry(repo):
    repo.graft(*QUERY)
    (entry,) = repo.entries()
    entry.unlink()

    repo.graft(*QUERY, "--cached", status=3)
    repo.graft(*QUERY)
    assert repo.runs() == 2


def test_refresh_is_never_replayed_and_ends_older_receipts(repo):
    repo.define({"value": COUNT + 'wc -l < "$RUN_LOG"'})

    options = [(), ("--refresh",), ("--refresh",), ()]
    assert [repo.data("value", *each) for each in options] == [1, 2, 3, 3]


def test_a_warning_is_repeated_with_its_answer(repo):
    repo.git("sparse-checkout", "set", "elsewhere")
    repo.graft(*QUERY)

    repeat, full = repo.graft(*QUERY), repo.graft(*QUERY, env={"GRAFT_NO_RECEIPT": "1"})
    assert "sparse" in repeat.stderr
    assert repeat.stderr == full.stderr


def test_a_ref_that_shadows_another_is_seen(repo):
    repo.git("branch", "topic/x", "v1")
    repo.git("pack-refs", "--all")
    assert repo.data("value", "--commit", "topic/x")["n"] == 1

    repo.git("tag", "topic/x", "HEAD")

    assert repo.data("value", "--commit", "topic/x")["n"] == 2


def test_a_new_global_ignore_file_is_seen(repo):
    repo.write({"notes.swp": "x"})
    assert repo.query("value")["metadata"]["dirty"] is True

    repo.write({Path.home() / ".config/git/ignore": "*.swp\n"})

    assert repo.query("value")["metadata"]["dirty"] is False


def test_an_included_config_file_is_seen(repo, tmp_path):
    repo.git("config", "include.path", tmp_path / "included")
    repo.write({"notes.swp": "x", tmp_path / "included": "", tmp_path / "ignore": "*.swp\n"})
    assert repo.query("value")["metadata"]["dirty"] is True

    repo.write({tmp_path / "included": f"[core]\nexcludesFile = {tmp_path}/ignore\n"})

    assert repo.query("value")["metadata"]["dirty"] is False


def test_an_edit_behind_a_linked_graft_yaml_is_seen(repo, tmp_path):
    shutil.move(repo.path / "graft.yaml", tmp_path / "shared.yaml")
    (repo.path / "graft.yaml").symlink_to(tmp_path / "shared.yaml")
    repo.commit()
    repo.query("value")

    repo.define({"value": "echo 9"})

    assert repo.data("value") == 9


def test_a_new_repository_around_the_current_directory_is_seen(repo):
    repo.query("value", "--commit", "v1", cwd="sub")

    Repo.init(repo.path / "sub")

    repo.graft(*QUERY, "--commit", "v1", cwd="sub", status=1)


def test_a_reader_that_has_gone_is_no_error_to_report(repo):
    repo.graft(*QUERY)
    reader, writer = os.pipe()
    os.close(reader)
    outcomes = []

    for extra in ({}, {"GRAFT_NO_RECEIPT": "1"}):
        process = repo.start(*QUERY, stdout=writer, env={**os.environ, **extra})
        stderr = process.communicate(timeout=60)[1]
        outcomes.append((stderr, process.returncode))
    os.close(writer)

    assert outcomes == [("", 141)] * 2


def test_every_share_of_a_large_tree_is_checked(repo):
    names = [f"d{number // 100}/f{number}" for number in range(3000)]
    repo.define({"q": "cat d*/* | wc -c"})
    repo.commit(dict.fromkeys(names, ""))
    for size, name in enumerate(names[::300]):
        assert repo.data("q") == repo.data("q") == size
        repo.write({name: "x"})


def test_a_pipe_that_does_not_block_gets_the_whole_answer(repo):
    repo.commit({"value": f'"{"x" * 1_000_000}"'})
    for _ in ("the full path", "a receipt"):
        ours, theirs = os.pipe()
        os.set_blocking(theirs, False)
        with repo.start(*QUERY, "--raw", stdout=theirs) as process, open(ours, "rb", 0) as pipe:
            os.close(theirs)
            assert sum(map(len, iter(lambda: pipe.read(100), b""))) == 1_000_003
        assert process.returncode == 0

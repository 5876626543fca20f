"""Whatever happens to a per-file query's database, answers are right and nothing else is lost."""

import contextlib
import json
import os
import random
import signal
import sqlite3
from pathlib import Path

import psutil
import pytest

from graft.cache.file_store import FileStore
from graft.cache.store import Cache
from graft.errors import GraftError
from graft.system import files
from graft.system.reporter import Reporter
from tests.file_queries import SUMS, VERSIONS, build, database, history, sums
from tests.support import COUNT, require, seeds, wait_until

SPACE = "a" * 32
VALUES = {f"key {number}": b"%d" % number * (number % 200) for number in range(600)}


class Warnings(Reporter, list):
    warn = list.append


@pytest.fixture
def said():
    return Warnings()


@pytest.fixture
def open_store(tmp_path, said):
    cache = Cache(str(tmp_path / "cache"), "/repository", "", "app", said)
    with contextlib.ExitStack() as stack:
        yield lambda: stack.enter_context(contextlib.closing(FileStore(cache, "n", said, 0.05)))


@contextlib.contextmanager
def locked(path, how="EXCLUSIVE"):
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute(f"BEGIN {how}")
        yield


def other_schema(path):
    path.unlink()
    with contextlib.closing(sqlite3.connect(path)) as other:
        other.execute("CREATE TABLE entries (name TEXT)")


def directory(path):
    path.unlink()
    (path / "inner").mkdir(parents=True)


def pipe(path):
    path.unlink()
    os.mkfifo(path)


DAMAGE = {
    "garbage": lambda path: path.write_bytes(b"garbage\n" * 999),
    "truncated": lambda path: os.truncate(path, 4096),
    "emptied": lambda path: os.truncate(path, 0),
    "other schema": other_schema,
    "directory": directory,
    "pipe": pipe,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_database_is_replaced(repo, damage):
    build(repo, other=COUNT + "echo 1")
    assert (sums(repo), repo.data("other")) == (SUMS, 1)
    DAMAGE[damage](database(repo))
    done = history(repo)
    assert [row["data"] for row in json.loads(done.stdout)] == SUMS
    assert ("damaged" in done.stderr) == (damage != "emptied")
    assert (sums(repo, "--cached"), history(repo).stderr) == (SUMS, "")
    assert (repo.data("other"), repo.runs("other")) == (1, 1)


@pytest.mark.parametrize("seed", seeds(3))
def test_flipped_bytes_never_give_a_wrong_value(open_store, seed):
    rng, store = random.Random(seed), open_store()
    store.put(SPACE, VALUES)
    store.close()
    intact = Path(store.path).read_bytes()
    for _ in range(60):
        content, reach = bytearray(intact), rng.choice([100, 4096, 8192, len(intact)])
        for _ in range(rng.choice([1, 3, 30])):
            content[rng.randrange(reach)] ^= 1 << rng.randrange(8)
        Path(store.path).write_bytes(content)
        store = open_store()
        store.generation()
        assert store.get(SPACE, VALUES).items() <= VALUES.items()
        assert {(row.key, row.value) for row in store.rows(SPACE)} <= VALUES.items()
        store.delete(["key 7"])
        assert store.get(SPACE, ["key 7"]) == {}
        assert store.put(SPACE, {"new": b"1"})
        store.close()


def test_a_request_for_very_many_keys_gives_just_those(open_store):
    (store := open_store()).put(SPACE, VALUES)
    store.put("b" * 32, {"key 600": b"of another space"})
    wanted = {f"key {number}" for number in range(598, 20_000)}
    assert store.get(SPACE, wanted) == {key: VALUES[key] for key in ("key 598", "key 599")}


def test_a_database_that_replaced_a_damaged_one_stays(open_store, monkeypatch):
    first, second = open_store(), open_store()
    first.put(SPACE, VALUES)
    first.close()
    DAMAGE["garbage"](Path(first.path))

    def overtaken(directory):
        monkeypatch.setattr(files, "directory_lock", lock)
        second.put(SPACE, {"new": b"1"})
        return lock(directory)

    lock = files.directory_lock
    monkeypatch.setattr(files, "directory_lock", overtaken)
    assert first.get(SPACE, VALUES) == {}
    assert open_store().get(SPACE, ["new"]) == {"new": b"1"}


def test_a_database_that_is_deleted_while_open_is_made_again(open_store, said):
    (store := open_store()).put(SPACE, VALUES)
    before = store.generation()
    os.unlink(store.path)
    assert store.put(SPACE, {"new": b"1"})
    assert open_store().get(SPACE, ["new", "key 1"]) == {"new": b"1"}
    assert (store.generation() in (0, before), said) == (False, [])


def test_a_lock_is_waited_for_once_and_outlived(open_store, said, monkeypatch):
    (store := open_store()).put(SPACE, VALUES)
    waits, connect = [], sqlite3.connect
    with locked(store.path):
        monkeypatch.setattr(
            sqlite3,
            "connect",
            lambda *args, **more: waits.append(more["timeout"]) or connect(*args, **more),
        )
        assert (store.get(SPACE, VALUES), store.put(SPACE, {"new": b"1"})) == ({}, False)
        with pytest.raises(GraftError, match=r"cannot remove the old values.*locked"):
            store.delete(VALUES)
        assert open_store().get(SPACE, VALUES) == {}
    assert (set(waits), len(said)) == ({0}, 3)
    assert store.put(SPACE, {"new": b"1"})
    assert store.get(SPACE, VALUES) == VALUES


def test_a_full_database_keeps_what_it_has(open_store, said, monkeypatch):
    (store := open_store()).put(SPACE, VALUES)
    store.close()

    def limited(*args, connect=sqlite3.connect, **options):
        connection = connect(*args, **options)
        connection.execute("PRAGMA max_page_count = 1")  # no more than it has now
        return connection

    monkeypatch.setattr(sqlite3, "connect", limited)
    assert not store.put(SPACE, {"large": os.urandom(99_999)})
    assert "full" in said[0]
    assert open_store().get(SPACE, VALUES) == VALUES


def test_old_values_that_cannot_be_removed_are_reported(repo):
    build(repo)
    sums(repo)
    with locked(database(repo), "IMMEDIATE"):
        done = repo.graft("state", "query", "n", "--refresh", "--raw", env={"SCALE": "2"})
        assert done.stdout == "46\n"
        assert "cannot remove the old values" in done.stderr
        done = repo.graft("state", "invalidate", "n", "--commit", "HEAD", status=1)
        assert "cannot remove the old values" in done.stderr


def test_a_read_only_database_still_answers(repo):
    build(repo, twice={"compose": ["n"], "jq": ".n * 2"})
    sums(repo)
    repo.commit({"a.n": "4"})
    path = database(repo)
    path.chmod(0o400)
    before = path.read_bytes()
    as_user = [] if os.geteuid() else [require("setpriv"), "--bounding-set=-dac_override"]
    done = history(repo, prefix=as_user)
    assert [row["data"] for row in json.loads(done.stdout)] == [*SUMS, 24]
    assert done.stderr.count("cannot write to") == 1
    assert (repo.runs(), path.read_bytes()) == (VERSIONS + 1, before)
    assert sums(repo, name="twice", prefix=as_user) == [22, 24, 44, 46, 48]


def start_held(repo):
    """Start a sweep, and return it and its command once only the last version is left."""
    history(repo, "--range", "HEAD~3")  # a first use would start with the last commit
    (Path.home() / "hold-3").touch()
    sweep = repo.start("state", "history", "n", "--all", "--format", "jsonl", "-j1")
    for _ in SUMS[:-1]:
        sweep.stdout.readline()
    held = Path.home() / "held"
    wait_until(lambda: held.exists() and held.read_text())
    pids = set()
    wait_until(lambda: pids.update(held.read_text().split()) or pids)
    return sweep, psutil.Process(int(pids.pop()))


def has_ended(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == "zombie"
    return True


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_sweep_goes_on_where_it_was(repo, how):
    build(repo)
    before = repo.snapshot()
    sweep, command = start_held(repo)
    sweep.send_signal(how)
    assert "Traceback" not in sweep.communicate(timeout=60)[1]
    wait_until(lambda: has_ended(command))
    (Path.home() / "hold-3").unlink()
    assert (sums(repo), repo.runs()) == (SUMS, VERSIONS + 1)
    assert repo.snapshot() == before
    assert os.listdir(Path.home() / ".cache/graft/tmp") == []


def test_concurrent_sweeps_measure_each_version_once(repo):
    build(repo)
    first, _ = start_held(repo)
    second = repo.start("state", "history", "n", "--all", "--json")
    opened = psutil.Process(second.pid).open_files
    wait_until(lambda: any(each.path.endswith(".lock") for each in opened()))
    (Path.home() / "hold-3").unlink()
    out, said = second.communicate(timeout=60)
    assert ([row["data"] for row in json.loads(out)], said) == (SUMS, "")
    assert first.communicate(timeout=60)[1] == ""
    assert repo.runs() == VERSIONS


def test_values_of_a_tool_that_changed_meanwhile_are_not_stored(repo):
    repo.commit({"a.n": "1", "tool": "1"})
    each = 'echo 2 > "$GRAFT_ROOT/tool"; echo \'{"a.n": 2}\''
    repo.define({"n": {"files": ["*.n"], "each": each, "cache": {"tools": ["tool"]}}})
    assert "changed while 'n' ran" in history(repo).stderr
    repo.write({"tool": "1"})
    repo.graft("state", "query", "n", "--cached", status=3)

"""A result is a hit only while what its command names is unchanged, and for no less long."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

import graft
from graft.system import files, times
from tests.support import COUNT, Repo, wait_until


def ask(repo, *args, **options):
    """The data of `q`. The second answer must be the same, and may come from a receipt."""
    first, second = (repo.data("q", *args, **options) for _ in range(2))
    assert first == second
    return first


def history(repo, *args):
    printed = repo.graft("state", "history", "q", "--json", *args).stdout
    return [row.get("data") for row in json.loads(printed)]


def define(repo, run, ignored="", **keys):
    repo.define({"q": {"run": COUNT + run, **keys}})
    return repo.commit({".gitignore": ignored})


def edit_entries(repo, **fields):
    for path in repo.entries():
        entry = json.loads(path.read_bytes())
        entry["metadata"] = {k: v for k, v in (entry["metadata"] | fields).items() if v is not None}
        path.write_text(json.dumps(entry))


def test_a_program_counts_by_its_content(repo, install, tmp_path, monkeypatch):
    define(repo, "lint")
    install("lint", "echo 1")
    assert (ask(repo), history(repo), repo.runs()) == (1, [1], 2)
    install("../moved/lint", "echo 1")
    install("unrelated", "")
    monkeypatch.setenv("PATH", f"{tmp_path}/moved:{os.environ['PATH']}")
    assert (ask(repo), history(repo), repo.runs()) == (1, [1], 2)
    install("../moved/lint", "echo 2")
    done = repo.graft("state", "query", "q", "-v", "--raw")
    assert done.stdout == "2\n"
    assert "depends on program lint" in done.stderr
    assert "miss: program lint changed" in done.stderr
    assert (history(repo), ask(repo), repo.runs()) == ([2], 2, 4)


def test_a_program_that_comes_and_goes(repo, install):
    define(repo, "if command -v lint >&2; then lint; else echo 0; fi")
    assert ask(repo) == 0
    path = install("lint", "echo 1")
    assert ask(repo) == 1
    path.unlink()
    assert ask(repo) == 0


def test_a_large_program_is_hashed_once_for_each_version(repo, install, monkeypatch):
    define(repo, "lint")
    repo.commit()
    hashed, sha256_of = [], files.sha256_of
    monkeypatch.setattr(files, "sha256_of", lambda path: hashed.append(path) or sha256_of(path))
    for version in (1, 2):
        path = install("lint", f"echo {version}; exit\n" + "#" * 100_000)
        for _ in range(2):
            assert [row.data for row in graft.Project.open(repo.path).history("q")] == [version] * 2
        assert hashed.count(str(path)) == version


def test_cache_programs_replaces_those_that_are_found(repo, install):
    install("lint", "echo 1")
    install("driver", "lint")
    define(repo, "driver", cache={"programs": ["lint"]})
    assert ask(repo) == 1
    install("driver", "lint # upgraded")
    assert (ask(repo), repo.runs()) == (1, 1)
    install("lint", "echo 2")
    assert ask(repo, "--commit", "HEAD") == 2
    repo.define({"q": {"run": COUNT + "driver", "cache": {"programs": []}}})
    install("lint", "echo 3")
    assert (ask(repo, "--commit", "HEAD"), repo.runs()) == (2, 2)


@pytest.mark.parametrize("run", ["python -B -m lint", "lint", "$HOME/link", "shimmed"])
def test_the_packages_of_a_python_environment(repo, install, tmp_path, monkeypatch, run):
    venv = tmp_path / "versions/3"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (site,) = venv.glob("lib/python*/site-packages")
    for name in ("lint", "shimmed"):
        (venv / "bin" / name).write_text(f"#!{venv}/bin/python -B\nimport lint\n")
        (venv / "bin" / name).chmod(0o755)
    install("../shims/shimmed", f"exec {venv}/bin/shimmed")
    (Path.home() / "link").symlink_to(venv / "bin/lint")
    monkeypatch.setenv("PATH", f"{tmp_path}/shims:{venv}/bin:{os.environ['PATH']}")
    define(repo, run)
    (site / "lint.py").write_text("print(1)")
    (site / "lint-1.dist-info").mkdir()
    assert ask(repo) == 1
    (site / "__pycache__").mkdir()
    assert (ask(repo), repo.runs()) == (1, 1)
    (site / "lint.py").write_text("print(22)")
    (site / "lint-1.dist-info").rename(site / "lint-22.dist-info")
    assert ask(repo) == 22


@pytest.mark.parametrize("run", ["node_modules/.bin/lint", "npm test"])
def test_the_packages_in_node_modules(repo, install, run):
    install("npm", "node_modules/.bin/lint")
    install(repo.path / "node_modules/.bin/lint", "cat node_modules/@org/rules/n")
    define(repo, run, "node_modules")
    for version in (1, 22):
        rules = {"package.json": json.dumps({"version": version}), "n": str(version)}
        Repo(repo.path / "node_modules/@org/rules").write(rules)
        assert ask(repo) == version
    assert repo.runs() == 2


def test_a_launcher_that_is_pointed_at_todays_project(repo, install):
    install("uv", 'ls "$3"/.venv/lib/python3/site-packages | tr -dc 0-9')
    define(repo, 'uv run --project "$GRAFT_ROOT" lint', ".venv")
    for version in (1, 22):
        files.remove(f"{repo.path}/.venv")
        repo.write({f".venv/lib/python3/site-packages/lint-{version}.dist-info/METADATA": ""})
        assert history(repo) == [version]


@pytest.mark.parametrize(
    "run",
    ["cat out/n", "cd out && cat <n", "cat out/*", "find out -type f | xargs cat", "cat link"],
)
def test_an_ignored_file(repo, run):
    (repo.path / "link").symlink_to("out/n")
    define(repo, run, "out/")
    for number, runs in [(1, 1), (1, 1), (22, 2)]:
        repo.write({"out/n": str(number)})
        assert (ask(repo), repo.runs()) == (number, runs)


def test_a_plain_query_and_a_history_each_keep_their_own_result(repo):
    define(repo, "cat n 2>/dev/null || echo 0", "n")
    assert (history(repo), ask(repo), repo.runs()) == ([0], 0, 1)
    repo.write({"n": "7"})
    assert [ask(repo), history(repo), ask(repo), repo.runs()] == [7, [0], 7, 2]
    repo.graft("state", "invalidate", "q")
    assert [ask(repo), history(repo), ask(repo), history(repo), repo.runs()] == [7, [0], 7, [0], 4]


@pytest.mark.parametrize("path", ['"$GRAFT_ROOT/n"', "~/n"])
def test_a_file_of_today_counts_at_every_commit(repo, path):
    define(repo, f"cat {path}")
    repo.commit()
    for number, runs in [(1, 2), (1, 2), (22, 4)]:
        for directory in (repo.path, Path.home()):
            (directory / "n").write_text(str(number))
        assert (history(repo), repo.runs()) == ([number] * 2, runs)


def test_a_committed_file_counts_only_as_part_of_its_commit(repo):
    old = define(repo, "cat n 2>/dev/null || echo 0")
    assert ask(repo) == 0
    repo.commit({"n": "1"})
    assert (ask(repo), ask(repo, "--commit", old), repo.runs()) == (1, 0, 2)


@pytest.mark.parametrize("path", ["out", "$HOME/out"])
@pytest.mark.parametrize("was_there", [False, True])
def test_a_file_that_the_run_writes_is_an_output(repo, install, path, was_there):
    install("suite", 'echo "$GRAFT_COMMIT" > "${1#*=}"')
    old = define(repo, f"suite --report={path}; wc -l < {path}", "out")
    for directory in (repo.path, Path.home()) if was_there else ():
        (directory / "out").write_text("old")
    assert ask(repo) == 1
    repo.commit()
    assert (ask(repo), ask(repo, "--commit", old), repo.runs()) == (1, 1, 2)
    assert (history(repo), history(repo), repo.runs()) == ([1, 1], [1, 1], 4)


@pytest.mark.parametrize("run", ["cat n", 'true; cat "$GRAFT_ROOT/tracked"'])
def test_a_file_that_is_edited_during_the_run_is_no_output(repo, run):
    repo.write({"n": "1", "tracked": "1"})
    define(
        repo, f'{run}; touch ~/started; until [ -e "$HOME/$(echo go)" ]; do sleep 0.02; done', "n"
    )
    where = ["--commit", "HEAD~"] if "tracked" in run else []
    repo.commit({"other": ""})
    with repo.start("state", "query", "q", *where) as process:
        wait_until((Path.home() / "started").exists)
        repo.write({"tracked" if where else "n": "22"})
        (Path.home() / "go").touch()
        assert "changed while it ran" in process.communicate(timeout=20)[1]
    assert ask(repo, *where, "--allow-dirty") == 22


def test_a_file_that_only_one_run_wrote_counts_once_it_is_edited(repo):
    define(repo, "test -f n || echo 1 > n; cat n", "n")
    assert (ask(repo), repo.runs()) == (1, 1)
    for number in (2, 3):
        repo.write({"n": str(number)})
        assert ask(repo) == number


def test_a_file_that_every_run_writes_may_be_edited(repo):
    define(repo, "echo 1 > n; cat n", "n")
    for text in "234":
        assert ask(repo) == 1
        repo.write({"n": text})
    assert (ask(repo), repo.runs()) == (1, 2)


def test_a_file_that_is_named_after_the_commit(repo):
    head = define(repo, 'cat "$GRAFT_ROOT/out/$GRAFT_COMMIT"; : "$HOME/$$"', "out")
    for number in (1, 2):
        repo.write({f"out/{head}": str(number)})
        assert ask(repo) == number
    (Path.home() / "unrelated").write_text("x")
    assert (ask(repo), repo.runs()) == (2, 2)


def test_a_variable(repo):
    define(repo, 'echo "${LIMIT:-0}"; : $HOME $TMPDIR')
    assert ask(repo) == 0
    assert ask(repo, env={"LIMIT": "1"}) == 1
    assert (ask(repo, env={"LIMIT": "1", "OTHER": "x", "TMPDIR": "/tmp"}), repo.runs()) == (1, 2)
    assert "outside" not in repo.query("q")["metadata"]
    assert ask(repo) == 0


def test_the_value_of_a_variable_is_written_nowhere(repo, install):
    install("fetch", "echo 1")
    define(repo, 'fetch "$TOKEN" "/api/$TOKEN"; git ls-remote "file://x:$TOKEN@/none" 2>&-; true')
    for where in ([], ["--commit", "HEAD"]):
        assert ask(repo, *where, env={"TOKEN": "s3cret"}) == 1
    stored = [path for path in (Path.home() / ".cache").rglob("*") if path.is_file()]
    assert any("receipts" in path.parts for path in stored)
    assert [path for path in stored if b"s3cret" in path.read_bytes()] == []


def test_tags_count_and_branches_do_not_for_git_describe(repo):
    define(repo, "git describe --tags", parse="lines")
    repo.git("tag", "v1")
    head = repo.commit()
    assert ask(repo)[0].startswith("v1-1-")
    repo.git("branch", "topic")
    repo.git("pack-refs", "--all")
    repo.commit()
    assert (ask(repo, "--commit", head)[0][:5], repo.runs()) == ("v1-1-", 1)
    repo.git("tag", "release/v2", head)
    assert ask(repo, "--commit", head) == ["release/v2"]


@pytest.mark.parametrize(
    "revision", ["base..HEAD", "HEAD ^refs/heads/base", "HEAD --not --branches=b*"]
)
def test_a_named_ref(repo, revision):
    first = define(repo, f"git rev-list --count {revision}")
    second = repo.commit()
    repo.commit()
    repo.git("branch", "base", first)
    assert ask(repo) == 2
    repo.git("tag", "unrelated")
    assert (ask(repo), repo.runs()) == (2, 1)
    repo.git("branch", "-f", "base", second)
    assert ask(repo) == 1


def test_the_current_branch(repo):
    define(repo, "git rev-parse --abbrev-ref HEAD", parse="lines")
    assert ask(repo) == ["main"]
    repo.git("switch", "-qc", "topic")
    assert ask(repo) == ["topic"]


def test_the_depth_of_a_clone_counts_for_commands_that_read_history(repo, tmp_path):
    repo.define({"q": "git rev-list --count HEAD", "files": COUNT + "git ls-files | wc -l"})
    for _ in range(3):
        repo.commit()
    repo.git("clone", "-q", "--depth", "1", f"file://{repo.path}", tmp_path / "shallow")
    clone = Repo(tmp_path / "shallow")
    assert (ask(clone), clone.data("files")) == (1, 1)
    clone.git("fetch", "-q", "--unshallow")
    assert (ask(clone), clone.data("files"), clone.runs()) == (3, 1, 1)


def test_setup_counts_only_for_worktrees_and_parts_count_for_a_composed_query(repo, install):
    install("prepare", "echo 1 > n")
    part = {"setup": "prepare", "run": "cat n 2>/dev/null || echo 0"}
    repo.define({"part": part, "q": {"compose": ["part"], "jq": ".part"}})
    repo.commit()
    assert history(repo) == [1]
    install("prepare", "echo 2 > n")
    assert history(repo) == [2]


def test_an_open_project_and_a_batch_notice(repo, install):
    define(repo, "lint")
    project = graft.Project.open(repo.path)
    with repo.start("state", "batch", stdin=subprocess.PIPE) as batch:
        for version in (1, 22):
            install("lint", f"echo {version}")
            print("q HEAD", file=batch.stdin, flush=True)
            assert json.loads(batch.stdout.readline())["data"] == version
            assert project.query("q", "HEAD").data == version
        batch.stdin.close()


def test_list_says_what_a_query_depends_on(repo, install):
    install("lint", "")
    repo.write({"n": ""})
    repo.define({"q": "lint n $LANG; git describe"})
    repo.commit({".gitignore": "n"})
    (row,) = json.loads(repo.graft("state", "list", "--json").stdout)
    assert row["depends_on"] == [
        "program lint",
        "file n",
        "variable LANG",
        "the clone's depth",
        "the tags",
    ]
    assert "Depends on: program lint, file n" in repo.graft("state", "list").stdout


def test_results_that_do_not_say_what_they_named_are_hits_until_that_changes(repo, install):
    install("lint", "echo 1")
    define(repo, "lint")
    repo.commit()
    history(repo)
    edit_entries(repo, outside=None)
    assert (history(repo, "-n", "1"), repo.runs()) == ([1], 2)
    install("lint", "echo 2")
    assert history(repo) == [2, 2]


def test_pulled_and_recorded_results_are_taken_on_trust(repo, install, tmp_path):
    install("lint", "echo 1")
    define(repo, "lint")
    history(repo)
    repo.commit()
    repo.graft("state", "record", "q", "-", input="5")
    repo.git("clone", "-q", "--bare", ".", tmp_path / "remote")
    repo.git("remote", "add", "origin", tmp_path / "remote")
    repo.graft("state", "push")
    repo.git("clone", "-q", tmp_path / "remote", tmp_path / "other")
    (other := Repo(tmp_path / "other")).graft("state", "pull")
    for version in (2, 3):
        install("lint", f"echo {version}")
        assert history(other) == [1, 5]
    assert history(repo) == [3, 5]


def test_a_plain_query_reuses_a_result_that_is_not_deterministic_for_a_day(repo):
    define(repo, 'wc -l < "$RUN_LOG"', cache={"deterministic": False})
    assert history(repo) == [1]
    edit_entries(repo, timestamp=times.stamp(time.time() - 23 * 3600))
    assert ask(repo) == 1
    edit_entries(repo, timestamp=times.stamp(time.time() - 25 * 3600))
    assert "more than a day old" in repo.graft("state", "query", "q", "-v").stderr
    assert (ask(repo), history(repo), repo.runs()) == (2, [1], 2)

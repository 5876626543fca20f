"""Text that is not ASCII, under a locale that is not UTF-8."""

import json
import os
import subprocess
import sys

import pytest

from tests.support import COUNT, Repo, graft

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def test_names_commands_and_variables_work_under_ascii(repo):
    script = COUNT + 'printf \'["é%s", "%s"]\' "$WORD" "$PYTHONUTF8"'
    repo.define({"café": {"run": script, "env": {"WORD": "日本"}}})
    repo.commit()
    for env in (ASCII, ASCII, {"PYTHONUTF8": "0"}):
        done = graft("state", "query", "café", "--raw", cwd=repo.path, env=env)
        assert (json.loads(done.stdout), done.stderr) == (["é日本", "0"], "")
    assert repo.runs() == 1


def test_patterns_match_in_every_process_under_ascii(repo):
    repo.define({"lines": {"files": "café/*", "count": "lines"}})
    commit = "commit refs/heads/long\ncommitter a <a@b> 0 +0000\ndata 0\n"
    edits = (f"M 644 inline café/{size}\ndata 2\na\n\n" for size in range(1000))
    stream = "".join(commit + edit for edit in edits).encode()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo.path, input=stream, check=True)
    arguments = "lines", "long", "--all", "-j", "3", "--format", "json"
    rows = json.loads(graft("state", "history", *arguments, cwd=repo.path, env=ASCII).stdout)
    assert [row["data"] for row in rows] == list(range(1, 1001))


@pytest.fixture(params=["ascii", "iso8859-1"])
def locale(request, tmp_path):
    if request.param == "ascii":
        return ASCII
    make = f"localedef -f ISO-8859-1 -i en_US {tmp_path}/latin"
    if subprocess.run(make, shell=True, capture_output=True).returncode:
        pytest.skip("cannot make a Latin-1 locale")
    return {"LOCPATH": str(tmp_path), "LC_ALL": "latin"}


@pytest.fixture
def german(tmp_path):
    repo = Repo.init(tmp_path / "bücher")
    repo.define(
        {
            "größe": {"files": "gr?[ßx]e/*", "match": "(?i)Ä"},
            "run": {"run": "cat größe/日本 | wc -l", "cache": {"inputs": ["größe", "übrig/*"]}},
            "each": {"each": """printf '{"%s": 1}' "$1" """, "files": "größe/*", "needs": "ö"},
        }
    )
    repo.commit({"größe/日本": "ä\nb\n", "ö": "", "CODEOWNERS": "größe/ @a\n"})
    return repo


API = """
import graft, json, sys
assert sys.getfilesystemencoding() != "utf-8"
project = graft.Project.open()
name = next(each for each in project.queries if not each.isascii())
found = [project.query(name, by=by).data["by"] for by in ("directory", "owner")]
found += [project.query("each").data, project.history("run")[0].data]
try:
    project.query("unknown")
except graft.GraftError as error:
    print(json.dumps([*found, type(error).__name__]))
"""


def test_the_api_gives_and_stores_the_answers_of_utf8(german, locale):
    command, env = [sys.executable, "-c", API], os.environ | locale
    done = subprocess.run(command, cwd=german.path, env=env, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == [{"größe": 1}, {"@a": 1}, 1, 2, "ConfigError"]
    assert b"matches no committed file" in done.stderr
    assert [german.data(name, "--cached") for name in ("größe", "each", "run")] == [1, 1, 2]


def test_a_name_may_be_typed_in_utf8_or_in_the_locales_encoding(german, locale):
    for encoding in ["utf-8"] if locale is ASCII else ["utf-8", "latin-1"]:
        name = os.fsdecode("größe".encode(encoding))
        assert german.data(name, "--by", "file", env=locale)["by"] == {"größe/日本": 1}

"""Text that is not ASCII, under a locale that is not UTF-8."""

import json
import subprocess
import sys

from tests.support import COUNT, graft

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def test_names_commands_and_variables_work_under_ascii(repo):
    script = COUNT + 'printf \'["é%s", "%s"]\' "$WORD" "$PYTHONUTF8"'
    repo.define({"café": {"run": script, "env": {"WORD": "日本"}}})
    repo.commit()
    for env in (ASCII, ASCII, {}):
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


def test_text_that_the_encoding_lacks_is_a_clear_error(repo, monkeypatch):
    """Without the restart in UTF-8 mode, ASCII stands in for a locale such as Latin-1."""
    repo.define({"word": "echo '\"日本\"'"})
    repo.commit()
    for name, value in ASCII.items():
        monkeypatch.setenv(name, value)
    code = "from graft.cli.main import run; exit(run(['state', 'query', 'word']))"
    done = subprocess.run([sys.executable, "-c", code], cwd=repo.path, capture_output=True)
    assert done.returncode == 1
    assert done.stderr.decode().splitlines() == [
        "graft: error: the locale's encoding, ascii, has no '\\u65e5'",
        "Use a UTF-8 locale, or set PYTHONUTF8=1.",
    ]

"""The warning about an environment that imports the user's checkout at every commit."""

import json
import os

import pytest

from tests.query.helpers import two_commits

PACKAGES = "lib/python3.12/site-packages"


def records(target):
    origin = {"url": target.as_uri(), "dir_info": {"editable": True}}
    return {
        "__editable__.app-1.pth": f"{target}/src\n",
        "easy-install.pth": f"import sys\n/elsewhere\n{target}\r\n",
        "app.egg-link": f"{target}\n.",
        "__editable___app_finder.py": f"MAPPING = {{'app': '{target}/app'}}\n",
        "app-1.dist-info/direct_url.json": json.dumps(origin),
    }


def activate(repo, prefix, files):
    repo.write({prefix / "bin/python": ""} | {prefix / PACKAGES / k: v for k, v in files.items()})
    return {"PATH": f"{prefix}/bin:{os.environ['PATH']}"}


def warnings(repo, env, *args):
    done = repo.graft("state", *(args or ("history", "q", "-j2")), env=env)
    return [line for line in done.stderr.splitlines() if "editable install" in line]


@pytest.mark.parametrize("kind", range(5))
def test_each_kind_of_install_gets_one_warning_and_a_hit_none(repo, tmp_path, kind):
    two_commits(repo)
    (tmp_path / "a link").symlink_to(repo.path)
    name, text = list(records(tmp_path / "a link").items())[kind]
    env = activate(repo, tmp_path / "env", {name: text})
    [warning] = warnings(repo, env)
    assert name in warning and "`setup`" in warning
    assert warnings(repo, env) == []


def test_only_a_run_in_a_temporary_worktree_is_warned_about(repo, tmp_path):
    old, _ = two_commits(repo)
    env = activate(repo, tmp_path / "env", records(repo.path))
    assert warnings(repo, env, "query", "q") == []
    assert len(warnings(repo, env, "query", "q", "-c", old)) == 1
    assert warnings(repo, env, "query", "q", "-c", old) == []


def test_pythonpath_counts_unless_it_is_relative(repo):
    old, _ = two_commits(repo)
    again = "query", "q", "-c", old, "--refresh"
    assert warnings(repo, {"PYTHONPATH": "src:."}, *again) == []
    [warning] = warnings(repo, {"PYTHONPATH": f"/elsewhere:{repo.path}/src"}, *again)
    assert "PYTHONPATH" in warning


def test_other_installs_and_inactive_environments_are_not_warned_about(repo):
    two_commits(repo)
    activate(repo, repo.path / "inactive", records(repo.path))
    harmless = records(repo.path.with_name("app-2")) | {
        "own.pth": f"# {repo.path}\n\n./an.egg\n../../../src/dependency\n\0",
        "copy-1.dist-info/direct_url.json": json.dumps({"url": repo.path.as_uri(), "dir_info": {}}),
        "odd-1.dist-info/direct_url.json": "[]",
        "bad-1.dist-info/direct_url.json": b"\xff",
    }
    assert warnings(repo, activate(repo, repo.path / ".venv", harmless)) == []

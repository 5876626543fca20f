"""Where the state lives, who may read it, and what a failed write leaves."""

import json
import resource

from tests.support import graft
from tests.work.helpers import (
    state,
    tree,
)


def test_state_is_private(repo):
    repo.graft("workflow", "start", "w")
    repo.graft("workflow", "finish", "w")
    repo.graft("resume")
    modes = {path.stat().st_mode for path in [state(repo), *state(repo).rglob("*")]}
    assert modes == {0o040700, 0o100600}


def test_where_state_lives(repo, tmp_path):
    repo.git("init", "--bare", "../bare.git")
    (plain := tmp_path / "plain").mkdir()
    for cwd, env, directory in (
        (tmp_path / "bare.git", {}, "bare.git/.claude/state"),
        (plain, {}, "plain/.claude/state"),
        (plain, {"CLAUDE_PROJECT_DIR": str(tmp_path / "project")}, "project/.claude/state"),
        (repo.path, {"GRAFT_WORK_DIR": str(tmp_path / "chosen")}, "chosen"),
    ):
        graft("workflow", "start", "w", cwd=cwd, env=env)
        assert (tmp_path / directory / "w.json").is_file()
        report = json.loads(graft("resume", "--json", cwd=cwd, env=env).stdout)
        assert [view["name"] for view in report["workflows"]] == ["w"]
    assert not state(repo).exists()


def test_a_failed_write_is_reported_and_changes_nothing(repo):
    repo.graft("workflow", "start", "w")
    before = tree(state(repo))
    process = repo.start(
        *("workflow", "update", "w", "--phase", 2),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20)),
    )
    assert f"cannot write {state(repo)}/w.json: File too large" in process.communicate()[1]
    assert process.returncode == 1
    assert tree(state(repo)) == before

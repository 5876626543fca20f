"""graft reads the configuration that git reads, wherever the GIT_CONFIG_* variables put it."""

import os
import subprocess
from pathlib import Path

import pygit2
import pytest

from graft.git.repository import Repository
from graft.query.project import ProjectWatcher
from graft.system.reporter import Reporter
from tests.git.probes import refusal, two_commits

only_root = pytest.mark.skipif(os.getuid() != 0, reason="only root can give a repository away")


@pytest.fixture(params=["GLOBAL", "SYSTEM", "COUNT"])
def configure(request, repo, tmp_path):
    """Return a function that puts one setting in a place, and returns the variables for that."""

    def configure(key, value):
        if request.param == "COUNT":
            return {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": key, "GIT_CONFIG_VALUE_0": value}
        subprocess.run(["git", "config", "--file", tmp_path / "settings", key, value], check=True)
        return {f"GIT_CONFIG_{request.param}": f"{tmp_path}/settings", "GIT_CONFIG_NOSYSTEM": "0"}

    return configure


def agree_on_dirt(repo, env):
    dirty = bool(repo.git("--no-optional-locks", "status", "--porcelain", env=env))
    for _ in range(2):  # the second call leaves a receipt, if the first did not
        assert repo.query("value", env=env)["metadata"]["dirty"] is dirty
    return dirty


def test_ignore_rules_follow_the_setting(repo, tmp_path, configure):
    two_commits(repo)
    rules = tmp_path / 'odd "rules" \\ #'
    repo.write({"notes": "", rules: "notes\n"})

    assert agree_on_dirt(repo, {})
    assert not agree_on_dirt(repo, configure("core.excludesFile", str(rules)))
    assert agree_on_dirt(repo, configure("core.excludesFile", os.devnull))


def test_settings_are_written_only_to_the_repositorys_own_file(repo, configure, monkeypatch):
    for name, value in configure("some.thing", "set").items():
        monkeypatch.setenv(name, value)

    Repository.discover(str(repo.path)).raw.config["other.thing"] = "new"
    assert repo.git("config", "--show-scope", "--get-all", "other.thing") == "local\tnew"


def test_an_included_file_is_watched(repo, tmp_path, configure):
    two_commits(repo)
    repo.write({"notes": "", tmp_path / "rules": "notes\n"})
    env = configure(f"includeIf.gitdir:{repo.path}/.path", str(tmp_path / "more"))

    assert agree_on_dirt(repo, env)
    repo.write({tmp_path / "more": f"[core]\nexcludesFile = {tmp_path}/rules\n"})
    assert not agree_on_dirt(repo, env)


def test_a_temporary_worktree_and_its_git_follow_the_setting(repo, configure):
    old = two_commits(repo, seen="echo [$(wc -c <value), $(git config core.autocrlf || echo 0)]")

    assert repo.data("seen", "--commit", old) == [2, 0]
    assert repo.data("seen", "--commit", old, env=configure("core.autocrlf", "true")) == [3, True]


@pytest.mark.parametrize("value", ["", os.devnull, "/nonexistent"])
@pytest.mark.parametrize("usual", [".gitconfig", ".config/git/config"])
def test_the_usual_files_are_replaced(repo, tmp_path, usual, value):
    two_commits(repo)
    repo.write({"notes": "", tmp_path / "rules": "notes\n"})
    repo.write({Path.home() / usual: f"[core]\nexcludesFile = {tmp_path}/rules\n"})

    assert not agree_on_dirt(repo, {})
    assert agree_on_dirt(repo, {"GIT_CONFIG_GLOBAL": value})


def test_a_long_lived_caller_follows_the_variables(repo, tmp_path, monkeypatch):
    two_commits(repo)
    (tmp_path / "system").write_text("[some]\nthing = set\n")
    monkeypatch.setenv("GIT_CONFIG_SYSTEM", str(tmp_path / "system"))
    watcher = ProjectWatcher(str(repo.path), None, Reporter())

    assert watcher.current().repository.setting("some.thing") is None
    monkeypatch.delenv("GIT_CONFIG_NOSYSTEM")
    assert watcher.current().repository.setting("some.thing") == "set"
    assert "some.thing" not in pygit2.Repository(repo.path).config


@pytest.mark.parametrize("count", ["many", "1"])
def test_a_count_that_git_refuses_is_an_error(repo, count):
    two_commits(repo)

    assert "git_config_" in refusal(repo, "value", env={"GIT_CONFIG_COUNT": count})


@only_root
def test_someone_elses_repository_needs_safe_directory(repo, configure, monkeypatch):
    old = two_commits(repo, count="git ls-files | wc -l")
    repo.git("config", "safe.directory", "*")  # the owner's word does not count
    subprocess.run(["chown", "-R", "12345", repo.path], check=True)

    assert "safe.directory" in refusal(repo, "count")
    env = configure("safe.directory", str(repo.path))
    assert (repo.data("count", env=env), repo.data("value", "--commit", old, env=env)) == (2, 1)
    assert "safe.directory" in refusal(repo, "count", env=configure("safe.directory", "/other"))
    monkeypatch.setenv("SUDO_UID", "12345")
    assert Repository.discover(str(repo.path)).root == str(repo.path)
    assert pygit2.option(pygit2.enums.Option.GET_OWNER_VALIDATION)


@only_root
def test_safe_directory_counts_only_in_a_file_that_git_reads(repo):
    two_commits(repo)
    repo.git("config", "--global", "safe.directory", repo.path)
    subprocess.run(["chown", "-R", "12345", repo.path], check=True)

    assert repo.data("value") == 2
    assert "safe.directory" in refusal(repo, "value", env={"GIT_CONFIG_GLOBAL": os.devnull})


def is_dirty(repo, env=None):
    """For what an older git cannot be asked. The second call leaves a receipt."""
    first, second = (repo.query("value", env=env)["metadata"]["dirty"] for _ in range(2))
    assert first is second
    return first


def test_an_include_may_depend_on_a_remotes_url(repo, tmp_path, configure):
    two_commits(repo)
    included = f"[core]\nexcludesFile = {tmp_path}/rules\n"
    repo.write({"notes": "", tmp_path / "rules": "notes\n", tmp_path / "more": included})
    env = configure("includeIf.hasconfig:remote.*.url:https://a.test/*.path", f"{tmp_path}/more")

    repo.git("remote", "add", "deeper", "https://a.test/team/app")
    assert agree_on_dirt(repo, env)
    repo.git("remote", "add", "origin", "https://a.test/app")
    assert not agree_on_dirt(repo, env)
    repo.git("config", "core.excludesFile", os.devnull)
    assert agree_on_dirt(repo, env) is ("GIT_CONFIG_COUNT" not in env)


def test_an_optional_path_counts_while_it_exists_and_else_the_default_does(repo, configure):
    two_commits(repo)
    env = configure("core.excludesFile", ":(optional)~/rules")

    repo.write({"notes": "", Path.home() / ".config/git/ignore": "notes\n"})
    assert not is_dirty(repo, env)
    repo.write({Path.home() / "rules": "other\n"})
    assert is_dirty(repo, env)
    repo.write({Path.home() / "rules": "notes\n"})
    assert not is_dirty(repo, env)


def test_optional_attributes_and_hooks_reach_a_temporary_worktree(repo, tmp_path):
    old = two_commits(repo, seen='echo [$(wc -c <value), $(cat "$(git config core.hooksPath)/x")]')
    repo.write({tmp_path / "rules": "value eol=crlf\n", tmp_path / "hooks/x": "7"})
    repo.git("config", "core.attributesFile", f":(optional){tmp_path}/rules")
    repo.git("config", "core.hooksPath", f":(optional){tmp_path}/hooks")

    assert repo.data("seen", "--commit", old) == [3, 7]

"""`--staged` measures what `git commit` would record. Real git's own commit is the oracle."""

import os
import random
import subprocess

import pytest

from tests.support import COUNT, Repo, seeds

LISTING = COUNT + (
    "find . -name .git -prune -o -type f -perm -u+x -print -o -type l -print"
    " | sort; find . -name .git -prune -o -type f -print | sort | xargs -d '\\n' cksum"
)


@pytest.fixture
def project(repo):
    repo.write({".git/info/exclude": "graft.yaml\n"})
    repo.define(
        {
            "text": {"run": COUNT + "cat a.txt", "parse": "lines"},
            "only-a": {"run": COUNT + "cat a.txt", "parse": "lines", "cache": {"inputs": "a.txt"}},
            "listing": {"run": LISTING, "parse": "lines"},
            "git": {"run": "git rev-parse HEAD; git status --porcelain", "parse": "lines"},
            "both": {"compose": ["text", "only-a"]},
        }
    )
    repo.commit({"a.txt": "old\n", "b.txt": "b\n", "dir/c.txt": "c\n"})
    return repo


def stage(repo, files):
    repo.write(files)
    repo.git("add", "--", *files)


def objects(repo):
    return sorted((repo.path / ".git/objects").rglob("*"))


def test_unstaged_edits_do_not_count_and_nothing_is_written(project):
    stage(project, {"a.txt": "staged\n"})
    project.write({"a.txt": "unstaged\n"})
    before = project.snapshot(), objects(project), (project.path / ".git/index").read_bytes()
    answer = project.query("text", "--staged")
    assert answer["data"] == ["staged"]
    assert answer["metadata"]["dirty"] is True
    assert answer["metadata"]["commit_hash"] == project.git("rev-parse", "HEAD")
    after = project.snapshot(), objects(project), (project.path / ".git/index").read_bytes()
    assert after == before
    assert project.data("text") == ["unstaged"]
    assert project.data("text", "--commit", "HEAD", "--allow-dirty") == ["old"]


def test_a_repeat_is_a_hit_until_the_index_changes(project):
    stage(project, {"a.txt": "one\n"})
    for _ in range(3):
        assert project.data("text", "--staged") == ["one"]
    project.write({"a.txt": "two\n", "new.txt": ""})
    assert project.data("text", "--staged") == ["one"]
    assert project.runs() == 1
    project.git("add", "a.txt")
    assert project.data("text", "--staged") == ["two"]


def test_with_nothing_staged_it_is_the_commits_result(project):
    project.write({"a.txt": "unstaged\n"})
    assert project.query("text", "--staged")["metadata"]["dirty"] is False
    project.graft("state", "history", "text", "--cached")
    assert project.runs() == 1


def test_staged_files_outside_the_inputs_run_nothing(project):
    project.graft("state", "history", "only-a")
    stage(project, {"b.txt": "edited\n"})
    assert project.data("only-a", "--staged") == ["old"]
    stage(project, {"a.txt": "new\n"})
    assert project.data("only-a", "--staged") == ["new"]
    stage(project, {"b.txt": "again\n"})
    assert project.data("only-a", "--staged") == ["new"]
    assert project.runs() == 2


def test_a_composed_result_is_neither_filed_under_head_nor_pushed(project):
    stage(project, {"a.txt": "new\n"})
    assert project.data("both", "--staged") == {"text": ["new"], "only-a": ["new"]}
    assert all(path.parent.name == "trees" for path in project.entries())
    assert "0 " in project.graft("state", "push", "--local").stdout


def test_git_in_the_command_sees_head_and_the_staged_changes(project):
    stage(project, {"a.txt": "new\n"})
    assert project.data("git", "--staged") == [project.git("rev-parse", "HEAD"), "M  a.txt"]


@pytest.mark.parametrize("seed", seeds(4))
def test_it_equals_the_commit_that_git_then_makes(project, seed):
    chance, names = random.Random(seed), ["a.txt", "b.txt", "dir/c.txt", "n e w", "dir/é"]
    for step in range(14):
        path = project.path / (name := chance.choice(names))
        action = chance.choice(["write", "write", "add", "add", "intend", "remove", "mode", "link"])
        if action == "write":
            path.unlink(missing_ok=True)
            project.write({name: f"{step}\n"})
        elif action == "remove":
            project.git("rm", "-qf", "--cached", "--ignore-unmatch", name)
        elif path.is_symlink() or not path.exists():
            continue
        elif action == "mode":
            path.chmod(0o755)
        elif action == "link":
            path.unlink()
            path.symlink_to("nowhere")
            project.git("add", name)
        else:
            project.git("add", *["-N"] * (action == "intend"), name)
    staged = project.data("listing", "--staged")
    project.git("commit", "-qm", "staged", "--allow-empty")
    assert staged == project.data("listing", "--commit", "HEAD", "--allow-dirty", "--refresh")


def test_an_intent_to_add_is_left_out(project):
    committed = project.data("listing", "--staged")
    project.write({"later.txt": "text\n"})
    project.git("add", "-N", "later.txt")
    assert project.data("listing", "--staged") == committed
    assert project.runs() == 1


@pytest.mark.parametrize(("flags", "seen"), [(["-a"], "edited"), (["b.txt"], "old")])
def test_a_hook_sees_the_index_of_the_commit_being_made(project, flags, seen):
    script = "#!/bin/sh\ngraft state query text --staged --jq '.[0]' > ../seen\n"
    project.write({".git/hooks/pre-commit": script})
    os.chmod(project.path / ".git/hooks/pre-commit", 0o755)
    stage(project, {"a.txt": "staged\n"})
    project.write({"a.txt": "edited\n", "b.txt": "edited\n"})
    project.git("commit", "-qm", "message", *flags)
    assert (project.path.parent / "seen").read_text().strip() == seen
    assert project.git("show", "HEAD:a.txt") == seen


def test_any_index_that_the_variable_names_counts(project, tmp_path):
    env = {"GIT_INDEX_FILE": str(tmp_path / "elsewhere")}
    assert "names no file" in project.graft(*QUERY, env=env, status=1).stderr
    project.write({"a.txt": "elsewhere\n"})
    project.git("add", "a.txt", env=env)
    for _ in range(2):
        assert project.data("text", "--staged") == ["old"]
    assert project.data("text", "--staged", env=env) == ["elsewhere"]


QUERY = "state", "query", "text", "--staged"


def test_it_works_before_the_first_commit(repo):
    repo.define({"text": {"run": "cat a.txt", "parse": "lines", "cache": {"inputs": "a.txt"}}})
    stage(repo, {"a.txt": "first\n"})
    answer = repo.query("text", "--staged")
    assert (answer["data"], answer["metadata"]["dirty"]) == (["first"], True)


def test_conflicts_are_an_error(project):
    project.git("switch", "-qc", "other")
    project.commit({"a.txt": "theirs\n"})
    project.git("switch", "-q", "main")
    project.commit({"a.txt": "ours\n"})
    subprocess.run(["git", "merge", "other"], cwd=project.path, capture_output=True)
    assert "conflicts: a.txt" in project.graft(*QUERY, status=1).stderr


def test_a_sparse_checkout_and_a_linked_worktree_stage_whole_trees(project):
    whole = project.data("listing", "--staged")
    project.git("worktree", "add", "-q", "../linked")
    linked = Repo(project.path.parent / "linked")
    linked.write({"graft.yaml": (project.path / "graft.yaml").read_text()})
    linked.git("sparse-checkout", "set", "nothing")
    stage(linked, {"a.txt": "new\n"})
    assert set(linked.data("listing", "--staged")) > {each for each in whole if "a.txt" not in each}


def test_it_does_not_go_with_commit(project):
    project.graft(*QUERY, "--commit", "HEAD", status=2)


def test_the_repositorys_path_need_not_be_utf8(project, tmp_path):
    moved = Repo(project.path.rename(tmp_path / os.fsdecode(b"caf\xe9")))
    stage(moved, {"a.txt": "new\n"})
    assert moved.data("text", "--staged") == ["new"]

"""Inside a hook, git's variables point at the commit being made."""

import json

import pytest

from tests.git.probes import filed_under, linked_worktree, two_commits

# With the hook's variables, these commands would rewrite the index of the pending commit.
MEDDLE = "git read-tree HEAD && echo 0 > stray && git add -A && git show HEAD:value"


def install_hook(repo, script):
    hook = repo.path / ".git/hooks/pre-commit"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\nset -e\n{script}\n")
    hook.chmod(0o755)


@pytest.mark.parametrize("linked", [False, True], ids=["main", "linked"])
@pytest.mark.parametrize("how", [(), ("-a",), ("value",)], ids=["staged", "all", "only"])
def test_a_pre_commit_hook_gets_answers_and_leaves_the_commit_alone(repo, tmp_path, linked, how):
    old = two_commits(repo, meddle=MEDDLE)
    install_hook(
        repo,
        f'graft state query value > "{tmp_path}/now"\n'
        f'graft state query meddle --commit HEAD~1 --allow-dirty > "{tmp_path}/then"',
    )
    if linked:
        repo = linked_worktree(repo, tmp_path / "linked")
    parent = repo.git("rev-parse", "HEAD")
    repo.write({"value": "3\n"})
    if not how:
        repo.git("add", "value")

    repo.git("commit", "-m", "three", *how)

    now, then = (json.loads((tmp_path / name).read_text()) for name in ("now", "then"))
    assert (now["data"], now["metadata"]["dirty"]) == (3, True)
    assert (then["data"], then["metadata"]["commit_hash"]) == (1, old)
    assert filed_under(repo, parent) == []
    assert repo.git("rev-parse", "HEAD~1") == parent
    assert repo.git("diff", "--name-status", parent, "HEAD") == "M\tvalue"
    assert repo.git("show", "HEAD:value") == "3"
    after = repo.snapshot()
    assert (after["status"], after["graft's files"], after["temporary files"]) == ("", [], [])


def test_a_query_that_reads_the_hooks_index_is_not_answered_from_another_index(repo, tmp_path):
    two_commits(repo, staged="git show :value")
    install_hook(repo, f'graft state query staged --raw > "{tmp_path}/answer"')
    repo.write({"value": "3\n"})
    assert repo.data("staged") == 2

    repo.git("commit", "-am", "three")

    assert json.loads((tmp_path / "answer").read_text()) == 3


def test_a_hook_that_changes_directory_still_finds_its_repository(repo, tmp_path):
    repo.commit({"svc/graft.yaml": "state: {value: cat value}\n", "svc/value": "1\n"})
    repo.commit({"svc/value": "2\n"})
    install_hook(repo, f'cd svc\ngraft state query value > "{tmp_path}/answer"')

    repo.git("commit", "--allow-empty", "-m", "nothing")

    answer = json.loads((tmp_path / "answer").read_text())
    assert answer["data"] == 2
    assert answer["metadata"]["dirty"] is False


def test_none_of_gits_local_variables_reach_a_temporary_worktree(repo):
    old = two_commits(repo, variables="""printf '"%s"' "$(env | cut -d= -f1 | tr '\\n' ' ')" """)
    git = repo.path / ".git"
    env = {
        "GIT_DIR": str(git),
        "GIT_COMMON_DIR": str(git),
        "GIT_WORK_TREE": str(repo.path),
        "GIT_INDEX_FILE": str(git / "index"),
        "GIT_OBJECT_DIRECTORY": str(git / "objects"),
        "GIT_PREFIX": "",
        "GIT_CONFIG_PARAMETERS": "'core.abbrev'='9'",
    }

    seen = set(repo.data("variables", "--commit", old, env=env).split())

    local = set(repo.git("rev-parse", "--local-env-vars").split())
    assert seen and not seen & local

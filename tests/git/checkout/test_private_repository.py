"""Commands read the user's repository as from one of its worktrees, and cannot write to it."""

import json
from pathlib import Path

import pytest

from tests.git.probes import clone, contents, linked_worktree, two_commits
from tests.support import COUNT, Repo, require

READ = """{
git for-each-ref --format='%(refname) %(objectname) %(*objectname) %(symref)' | grep -v refs/stash
git describe; git log --format='%s %N'; git rev-parse origin --is-bare-repository
git config --get-regexp '^(mine|remote|branch)[.]'; git config --local mine.odd
git check-ignore excluded; git check-attr mine value; git status --porcelain
git hook run post-merge
} 2>&1"""
WRITE = """set -e
git config mine.last theirs; git config --global --get user.name; git remote remove origin
git tag theirs; git tag -d v1; git branch -D side; git notes add -fm theirs
hooks=$(git rev-parse --git-path hooks); echo 'echo theirs' >> "$hooks/post-merge"
echo value > "$(git rev-parse --git-path info/exclude)"
"""
MOVE = "echo 7 > value; git stash; git commit --allow-empty -m theirs; git gc --prune=now"


def sweep(repo, name, *options):
    rows = json.loads(repo.graft(*options, "state", "history", name, "--json").stdout)
    return [row.get("data", row.get("error")) for row in rows]


@pytest.fixture
def rich(repo, tmp_path):
    """A clone that borrows its objects, with all kinds of refs and settings."""
    two_commits(repo)
    repo.git("tag", "-am", "one", "v1", "HEAD~")
    rich, home = clone(repo, tmp_path / "rich", "--reference", repo.path), Repo(Path.home())
    rich.git("branch", "side")
    rich.git("notes", "add", "-m", "noted")
    rich.write({"value": "precious"})
    rich.git("stash")
    rich.write(
        {
            ".git/objects/info/alternates": "../../../app/.git/objects\n",
            ".git/info/exclude": "excluded\n",
            ".git/info/attributes": "value mine\n",
            ".git/hooks/post-merge": "#!/bin/sh\necho hooked\n",
            ".git/included": "[mine]\nflag\nlast = included\n",
            ".git/by-place": "[mine]\nlocal = by place\n",
            ".git/by-branch": "[mine]\nbranch = main\n",
        }
    )
    (rich.path / ".git/hooks/post-merge").chmod(0o755)
    home.write({"by-place": "[mine]\nglobal = by place\n"})
    home.git("config", "--global", f"includeIf.gitdir:{rich.path}/.path", "by-place")
    rich.git("config", "mine.odd", ' a "b" \\ # c\nd\te ')
    rich.git("config", 'mine.sub "x".y.key', "")
    rich.git("config", "include.path", "included")
    rich.git("config", "includeIf.gitdir:rich/.path", "by-place")
    rich.git("config", "includeIf.onbranch:main.path", "by-branch")
    return rich


def define(tmp_path, script):
    require("jq")
    config = tmp_path / "other.yaml"
    config.write_text(json.dumps({"state": {"q": f"({script}) | jq -R . | jq -s ."}}))
    return "--config", config


def as_git_gives(repo, tmp_path):
    for commit in repo.git("rev-list", "--reverse", "HEAD").split():
        repo.git("worktree", "add", "-q", "--detach", tmp_path / commit, commit)
        yield Repo(tmp_path / commit).git("-c", f"alias.sh=!{READ}; :", "sh").splitlines()


@pytest.mark.parametrize("more", ["", MOVE], ids=["reused", "replaced"])
def test_each_commit_reads_what_git_would_whatever_the_last_wrote(rich, tmp_path, more):
    before = contents(rich.path), contents(tmp_path / "app")

    found = sweep(rich, "q", *define(tmp_path, f"{READ}\n({WRITE}{more}) >&2"))

    assert (contents(rich.path), contents(tmp_path / "app")) == before
    assert found == list(as_git_gives(rich, tmp_path))
    assert {"hooked", "mine.global by place", "mine.local by place", "v1"} <= set(found[0])


@pytest.mark.parametrize("layout", ["core.worktree", "worktree config", "hooks", "linked"])
def test_settings_that_point_at_the_users_files(rich, tmp_path, layout):
    if layout == "core.worktree":
        rich.git("config", "core.worktree", rich.path)
    elif layout == "worktree config":
        rich.git("config", "extensions.worktreeConfig", "true")
        rich.git("config", "--worktree", "core.worktree", rich.path)
    elif layout == "hooks":
        rich.git("config", "core.hooksPath", (rich.path / ".git/hooks").rename(rich.path / "hooks"))
    caller = linked_worktree(rich, tmp_path / "linked") if layout == "linked" else rich
    script = f"git hook run post-merge 2>&1; git status -s; cat value; ({WRITE}{MOVE}) >&2"
    before = contents(rich.path)

    assert sweep(caller, "q", *define(tmp_path, script)) == [["hooked", "1"], ["hooked", "2"]]
    assert contents(rich.path) == before


def test_writing_to_the_repository_does_not_cost_the_kept_files(repo):
    query = {"setup": "git tag v0 && git config a.b c", "run": "echo >> log; wc -l < log"}
    two_commits(repo, kept={**query, "keep": ["log"]})
    assert sweep(repo, "kept") == [1, 2]


def test_the_users_stash_is_not_there_to_pop(repo):
    two_commits(repo, popped="git stash -q; git stash pop >&2; cat value")
    repo.write({"value": "3\n"})
    repo.git("stash")
    assert sweep(repo, "popped") == [1, 2]
    assert repo.git("show", "stash:value") == "3"


def test_a_long_lived_caller_sees_new_tags_and_commits(repo):
    two_commits(repo, tags="git tag | wc -l")
    with repo.start("state", "batch", stdin=-1) as batch:
        for count in range(3):
            print("tags HEAD~1", file=batch.stdin, flush=True)
            assert json.loads(batch.stdout.readline())["data"] == count
            repo.git("tag", f"v{count}")
            repo.commit()


def test_a_nested_graft_shares_the_users_results_and_work_state(repo):
    nested = (
        "graft state query value --raw --commit HEAD~1 && graft workflow update w --set a=b >&2"
    )
    two_commits(repo, nested=COUNT + nested)
    repo.commit()
    repo.graft("workflow", "start", "w")

    assert repo.data("nested", "--commit", "HEAD~1") == 1
    assert (repo.data("value", "--commit", "HEAD~2"), repo.runs("value")) == (1, 1)
    assert json.loads((repo.path / ".claude/state/w.json").read_text())["context"] == {"a": "b"}


def test_a_cycle_through_a_temporary_worktree_is_found(repo):
    old = two_commits(repo, again=COUNT + "graft state query again --raw")
    done = repo.graft("state", "query", "again", "--commit", old, status=1)
    assert ("cycle: again -> again" in done.stderr, repo.runs()) == (True, 1)

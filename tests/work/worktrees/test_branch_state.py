"""What a branch commits of its work state never conflicts, and comes back only on that branch."""

import json
import shutil

import pytest

from tests.support import Repo
from tests.work.helpers import LOCAL, PLAN, ask, holders, local, plan, state, stored, worktree

pytestmark = pytest.mark.usefixtures("in_process")

COPY = "openspec/changes/login/work-state.login.json"
ANNS = {"login/1.1": ("in_progress", "ann")}


def status(tree):
    return tree.git("status", "--porcelain", "-uall")


def copies(tree):
    return sorted(path.name for path in tree.path.rglob("work-state.*"))


def plain(app, name="w"):
    app.git("worktree", "add", "-q", f"../{name}")
    return Repo(app.path.with_name(name))


def clone(app, *options):
    app.git("clone", "-q", *options, ".", "../clone")
    return Repo(app.path.with_name("clone"))


def feedback(tree):
    tree.graft("feedback", "apply", ask(tree, "feedback", "add", "Validate")["id"])


@pytest.fixture
def login(app):
    """A worktree that has committed a claim and applied feedback."""
    tree = worktree(app, "login")
    tree.graft("task", "start", "1.1", "--by", "ann", "--lease", "1h")
    feedback(tree)
    tree.commit()
    return tree


def test_two_changes_merge_and_rebase(app):
    app.commit({plan("logs"): PLAN})
    trees = [worktree(app, change) for change in ("login", "logs")]
    for tree in trees:
        feedback(tree)
        for step in ("start 1.1", "done 1.1", "block 1.3"):
            tree.graft("task", *step.split())
            tree.commit()
    app.git("merge", "login")
    trees[1].git("rebase", "main")
    app.git("merge", "logs")
    assert app.git("ls-files", ".claude") == status(worktree(app, "third")) == ""
    assert local(trees[1])["tasks_completed"] == ["logs/1.1"]


def test_two_branches_work_on_one_change(app):
    app.git("worktree", "add", "-q", "../two", "-b", "agent/two")
    one, two = worktree(app, "one"), Repo(app.path.with_name("two"))
    for tree, label in ((one, "1.1"), (two, "1.3")):
        tree.graft("task", "start", f"login/{label}", "--by", tree.path.name)
        tree.commit()
    assert status(app) == ""
    assert copies(one) == copies(two) == []
    before = holders(app)
    shutil.rmtree(state(app))
    assert holders(app) == before and len(before) == 2
    app.git("merge", "one")
    two.git("rebase", "main")


def test_looking_and_renewing_leave_the_tree_clean(app, login):
    for command in ("resume", "task list", "task next", "tidy", "task renew 1.1 --lease 2h"):
        login.graft(*command.split())
        assert status(login) == status(app) == "", command


def test_a_finished_task_leaves_only_its_tick(app):
    login = worktree(app, "login")
    login.graft("task", "start", "1.1")
    login.graft("task", "done", "1.1")
    assert status(login) == f"M {plan('login')}"


def test_all_that_git_ignores_is_lost(app, login):
    for tree in (app, login):
        tree.git("clean", "-fdxq")
    app.graft("resume")
    assert holders(app) == ANNS
    assert ask(app, "feedback", "add", "Another")["id"] == "feedback-002"
    assert status(login) == ""


def test_a_clone_of_the_branch_has_its_claims_even_if_renumbered(app, login):
    login.commit({plan("login"): "- [ ] 1.1 First\n- [ ] 1.2 Model\n"})
    assert holders(clone(app, "-b", "login")) == {"login/1.2": ("in_progress", "ann")}


def test_adding_the_worktree_in_a_clone_brings_its_state_back(app, login):
    other = clone(app)
    assert holders(other) == {}
    tree = worktree(other, "login")
    assert holders(other) == ANNS
    assert (local(tree)["feedback_applied"], status(tree)) == (["feedback-001"], "")


def test_a_merged_claim_holds_neither_on_main_nor_on_a_new_branch_of_that_name(app, login):
    app.git("merge", "login")
    other = clone(app, "--single-branch")
    tree = worktree(other, "login")
    assert holders(other) == {}
    shutil.rmtree(state(other))
    assert holders(other) == {}
    assert status(tree) == ""


def test_a_claim_that_was_freed_stays_free(app, login):
    app.graft("worktree", "remove", "login", "--force")
    app.graft("task", "reopen", "login/1.1")
    worktree(app, "login")
    assert holders(app) == {}


def test_feedback_that_is_pending_again_leaves_the_copy(app, login):
    app.graft("feedback", "mark", "1", "pending")
    assert list(json.loads((login.path / COPY).read_text())) == ["claims"]


def test_without_a_plan_feedback_is_committed_too(app):
    tree = worktree(app, "hotfix")
    feedback(tree)
    tree.commit()
    assert local(worktree(clone(app), "hotfix"))["feedback_applied"] == ["feedback-001"]


def test_an_archived_change_is_not_brought_back(app, login):
    (login.path / "openspec/changes/archive").mkdir()
    login.git("mv", "openspec/changes/login", "openspec/changes/archive/2026-01-01-login")
    feedback(login)
    app.graft("resume")
    assert not (login.path / "openspec/changes/login").exists()


def test_removing_a_worktree_keeps_what_its_files_held(app):
    login = worktree(app, "login")
    login.graft("task", "start", "1.1", "--by", "ann")
    app.graft("feedback", "add", "Validate")
    login.write({LOCAL: json.dumps(local(login) | {"feedback_applied": ["feedback-001"], "x": 1})})
    (state(app) / "dependency-graph.json").unlink()
    app.graft("worktree", "remove", "login")
    assert holders(app) == ANNS
    assert stored(app, "feedback-log.json")["entries"][0]["applied_in"] == ["login"]
    assert stored(app, "worktree-state.json.kept")["x"] == 1


@pytest.mark.parametrize("content", ["[1]", '{"claims": {"login/1.1": 3}}', '{"claims": []}'])
def test_a_copy_of_another_shape_blocks_nothing(app, content):
    login = worktree(app, "login")
    login.write({COPY: content})
    login.graft("task", "start", "login/1.1", "--by", "ann")
    assert holders(app) == ANNS


@pytest.fixture(params=["main", "plain", "own"])
def anywhere(app, request):
    """The main checkout, a worktree that git made, or the change's own."""
    if request.param == "own":
        return worktree(app, "login")
    return plain(app) if request.param == "plain" else app


def claim_then_branch(tree, label, ending):
    """Claim a task, end it on a new branch, and go back."""
    tree.graft("task", "start", f"login/{label}", "--by", "ann")
    tree.git("checkout", "-qb", f"t{label}")
    tree.commit({label: "work"})
    for verb in ending:
        tree.graft("task", verb, f"login/{label}")
    tree.commit({label: "more work"})
    tree.git("checkout", "-q", "-")


def test_branches_that_began_after_their_claims_merge(app, anywhere):
    for label in ("1.1", "1.3"):
        claim_then_branch(anywhere, label, ["done"])
    for label in ("1.1", "1.3"):
        app.git("merge", f"t{label}")
    assert copies(app) == []


def test_a_later_claim_does_not_stop_the_merge_of_such_a_branch(anywhere):
    claim_then_branch(anywhere, "1.1", ["done"])
    anywhere.graft("task", "start", "login/1.3", "--by", "bob")
    anywhere.git("merge", "t1.1")
    assert holders(anywhere)["login/1.3"] == ("in_progress", "bob")


def test_a_claim_that_was_freed_on_such_a_branch_stays_free(app, anywhere):
    claim_then_branch(anywhere, "1.1", ["done", "reopen"])
    anywhere.git("merge", "t1.1")
    assert holders(clone(app, "-b", anywhere.git("branch", "--show-current"))) == {}


def test_such_a_branch_gives_back_the_committed_copy_as_it_was(app, login):
    claim_then_branch(login, "1.3", ["done"])
    assert login.git("diff", "login", "t1.3", "--", COPY) == ""
    login.graft("task", "block", "1.1")
    login.commit()
    login.git("merge", "t1.3")


def test_a_claim_that_a_later_branch_freed_stays_free_in_its_clone(app):
    login = worktree(app, "login")
    login.graft("task", "start", "1.1", "--by", "ann")
    login.commit()
    login.git("checkout", "-qb", "later")
    login.graft("task", "reopen", "1.1")
    login.commit()
    assert holders(clone(app, "-b", "later")) == {}


@pytest.mark.parametrize(
    "command",
    [
        "task block login/1.3",
        "task start login/1.3",
        "task reopen login/1.1",
        "feedback mark 1 pending",
    ],
)
def test_changing_another_checkouts_copy_gets_a_note(app, login, command):
    told = " ".join(app.graft(*command.split()).stderr.split())
    assert status(login) == f"M {COPY}"
    assert COPY in told and str(login.path) in told
    assert COPY not in login.graft("task", "block", "login/1.2").stderr


def test_another_worktree_touches_the_copy_only_to_end_its_claim(app, login):
    other = plain(app)
    other.graft("task", "start", "login/1.3")
    assert status(login) == status(other) == ""
    assert COPY in other.graft("task", "reopen", "login/1.1").stderr
    assert "claims" not in json.loads((login.path / COPY).read_text())


@pytest.mark.parametrize("name", ["w", "login"])
def test_git_removes_its_own_worktree_after_a_claim(app, name):
    tree = plain(app, name)
    tree.graft("task", "start", "login/1.1", "--by", "ann")
    feedback(tree)
    app.git("worktree", "remove", str(tree.path))
    assert holders(app) == ANNS


def test_a_claim_on_main_leaves_nothing_behind_when_the_change_is_archived(app):
    other = clone(app)
    other.graft("task", "start", "login/1.1")
    (app.path / "openspec/changes/archive").mkdir()
    app.git("mv", "openspec/changes/login", "openspec/changes/archive/2026-01-01-login")
    app.commit()
    other.git("pull", "-q")
    other.graft("resume")
    assert not (other.path / "openspec/changes/login").exists()


@pytest.mark.parametrize("was_pushed", [False, True])
def test_a_renamed_branch_keeps_its_claims_and_then_moves_them(app, login, was_pushed):
    if was_pushed:
        app.git("update-ref", "refs/remotes/origin/login", "login")
    login.git("branch", "-m", "feat/login")
    login.graft("resume")
    other = clone(app, "-b", "feat/login")
    assert holders(other) == ANNS
    login.graft("task", "block", "1.3")
    assert copies(login) == ["work-state.feat%2Flogin.json"]
    other.graft("task", "reopen", "login/1.1")
    other.git("clean", "-fdxq", ".claude")
    assert holders(other) == {}


@pytest.mark.parametrize("beside", [{}, {"openspec/changes/login/notes.md": "mine"}])
def test_an_uncommitted_copy_alone_does_not_outlast_its_change(app, beside):
    login = worktree(app, "login")
    login.graft("task", "start", "1.1")
    login.write(beside)
    app.git("rm", "-rq", "openspec/changes/login")
    app.commit()
    login.git("merge", "main")
    login.graft("doctor", status=3)
    assert (login.path / COPY).exists()
    login.graft("resume")
    assert (login.path / COPY).parent.exists() == bool(beside)

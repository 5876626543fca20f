"""Work state while people switch branches, rebase, merge, renumber, move and copy."""

import random
import shutil
import subprocess

import pytest

from tests.support import Repo, seeds
from tests.work.changes import LOCAL, PLAN, ask, local, plan, statuses, stored, tasks, worktree

SEEDS = seeds(2)


@pytest.fixture
def app(repo):
    repo.commit({plan("login"): PLAN, "file": "one\n"})
    return repo


def conflict(tree, *args):
    assert subprocess.run(["git", *args], cwd=tree.path, capture_output=True).returncode == 1


def holders(repo):
    return {
        id: (t["status"], t["assigned_to"]) for id, t in tasks(repo).items() if t["assigned_to"]
    }


@pytest.mark.parametrize("absolute", [False, True], ids=["new", "as libgit2 writes it"])
def test_the_repository_can_be_moved(app, absolute):
    login = worktree(app, "login")
    if absolute:
        app.write({".git/worktrees/app-login/commondir": f"{app.path}/.git/\n"})
    moved = Repo(app.path.rename(app.path.with_name("shop")))
    if absolute:
        moved.graft("resume")

    assert "git worktree repair" in login.graft("workflow", "start", "w", status=1).stderr
    moved.git("worktree", "repair")

    assert statuses(ask(login, "resume")) == {"login": "active"}


def test_a_copy_of_the_repository_leaves_the_worktrees_of_the_original_alone(app):
    login = worktree(app, "login")
    copy = Repo(shutil.copytree(app.path, app.path.with_name("copy")))
    before = login.snapshot()

    copy.graft("task", "done", "login/1.1")
    copy.graft("worktree", "remove", "login", "--force")

    assert login.snapshot() == before
    assert "[x]" in (copy.path / plan("login")).read_text()


def test_a_rebase_is_not_disturbed_and_reopens_no_task(app):
    login = worktree(app, "login")
    login.commit({"file": "two\n"})
    login.graft("task", "done", "1.1")
    login.graft("task", "start", "1.2")
    login.commit()
    app.commit({"file": "three\n"})
    conflict(login, "rebase", "main")
    login.git("add", "file")

    assert list(tasks(app, "--ready")) == ["login/1.3"]
    login.graft("feedback", "apply", ask(app, "feedback", "add", "Validate")["id"])

    assert login.git("diff", "--name-only") == ""
    assert "unfinished rebase" in app.graft("worktree", "remove", "login", status=1).stderr


def test_a_look_at_an_old_commit_can_be_left_again(app):
    login = worktree(app, "login")
    login.commit()
    login.graft("task", "done", "1.1")
    login.commit()
    login.git("checkout", "-q", "HEAD~")
    app.graft("resume")
    assert login.git("status", "--porcelain") == ""


def test_files_with_a_merge_conflict_are_left_to_the_user(app):
    for change, label in (("one", "1.1"), ("two", "1.2")):
        worktree(app, change).commit({plan("login"): PLAN.replace(f"[ ] {label}", f"[x] {label}")})
    app.git("merge", "one")
    before = tasks(app)
    conflict(app, "merge", "two")

    notes = ask(app, "resume")["notes"]

    assert ["merge conflict" in note["detail"] for note in notes] == [True, True]
    assert "<<<<<<<" in (app.path / LOCAL).read_text()
    assert tasks(app) == before


def test_the_ticks_of_another_branch_end_no_claim_or_block(app):
    app.git("switch", "-qc", "review")
    app.commit({plan("login"): PLAN.replace("[ ]", "[x]")})
    app.git("switch", "-q", "main")
    app.graft("task", "start", "login/1.1", "--by", "ann")
    app.graft("task", "block", "login/1.3", "--reason", "legal")
    before = tasks(app)

    app.git("switch", "-q", "review")
    assert {task["status"] for task in tasks(app).values()} == {"completed"}
    app.git("switch", "-q", "main")

    assert tasks(app) == before


def test_an_edge_to_a_completed_task_outlasts_a_branch_that_lacks_it(app):
    app.git("branch", "old")
    app.commit({plan("pay"): "- [x] 1 Pay\n"})
    app.graft("task", "add", "deploy", "Deploy", "--after", "pay/1")
    app.git("switch", "-q", "old")
    assert tasks(app)["deploy"]["depends_on"] == []
    app.git("switch", "-q", "main")
    assert tasks(app)["deploy"]["depends_on"] == ["pay/1"]


def test_claims_and_edges_follow_a_renumbered_task(app):
    login = worktree(app, "login")
    login.graft("task", "add", "ship", "Ship", "--after", "1.2")
    login.graft("task", "start", "1.2", "--by", "ann", "--force")
    text = "- [ ] 1.1 Plan\n- [ ] 1.2 Model\n- [ ] 1.3 Form (depends on 1.2)\n- [ ] 1.4 Docs\n"
    login.write({plan("login"): text})

    assert holders(app) == {"login/1.3": ("in_progress", "ann")}
    assert tasks(app)["ship"]["depends_on"] == ["login/1.3"]
    assert list(tasks(app, "--change", "login")) == [f"login/1.{n}" for n in (1, 2, 3, 4)]
    assert stored(app, "current-task.json")["task_id"] == "login/1.3"

    login.write({plan("login"): "- [ ] 1.1 Plan\n- [ ] 1.3 New\n- [ ] 2.1 Form\n"})
    assert holders(app) == {"login/2.1": ("in_progress", "ann")}
    login.write({plan("login"): "- [ ] 2.1 Plan\n"})
    assert holders(app) == {}


def test_an_archived_change_leaves_no_current_task(app):
    app.graft("task", "start", "login/1.1")
    app.write({plan("login"): None})
    assert ask(app, "resume")["tasks"]["current"] is None


def test_an_old_worktree_brings_back_no_renamed_change(app):
    other = worktree(app, "other")
    other.commit({plan("new"): "- [ ] 1 New\n"})
    app.git("mv", "openspec/changes/login", "openspec/changes/signin")
    app.commit()
    assert {task["change"] for task in tasks(app).values()} == {"new", "signin"}


def test_a_merged_worktree_brings_back_no_archived_change(app):
    worktree(app, "login").commit({"new": "work"})
    app.git("merge", "login")
    app.commit({plan("login"): None, plan("archive/2026-01-01-login"): PLAN})
    assert ask(app, "resume")["tasks"]["total"] == 0


def test_in_a_bare_repository_the_default_branch_stands_for_the_main_checkout(app):
    app.commit({LOCAL: '{"change": "landed"}'})
    app.git("clone", "-q", "--bare", ".", "../bare.git")
    bare, main = Repo(app.path.with_name("bare.git")), Repo(app.path.with_name("main"))
    bare.git("worktree", "add", "-q", "../hotfix", "-b", "hotfix")
    bare.git("worktree", "add", "-q", "../main", "main")
    main.graft("task", "done", "login/1.1")
    assert statuses(ask(main, "resume"))["main"] == "unknown"
    assert "[x]" in (main.path / plan("login")).read_text()


def test_a_merge_that_is_undone_is_no_merge(app):
    worktree(app, "login").commit({"new": "work"})
    app.git("merge", "--no-ff", "login")
    assert statuses(ask(app, "resume")) == {"login": "merged"}
    app.git("reset", "-q", "--hard", "ORIG_HEAD")
    assert "unmerged commits" in app.graft("worktree", "remove", "login", status=1).stderr
    assert statuses(ask(app, "resume")) == {"login": "active"}


def test_a_merged_worktree_on_a_new_branch_is_active(app):
    (login := worktree(app, "login")).commit({"new": "work"})
    app.git("merge", "login")
    assert statuses(ask(app, "resume")) == {"login": "merged"}
    login.git("switch", "-qc", "next")
    assert statuses(ask(app, "resume")) == {"login": "active"}


def test_a_stacked_branch_does_not_take_the_name_of_its_base(app):
    (login := worktree(app, "login")).commit()
    login.git("worktree", "add", "-q", "../aaa", "-b", "two")
    login.graft("task", "start", "1.1", "--by", "ann")
    shutil.rmtree(app.path / ".claude/state")
    assert statuses(ask(app, "resume")) == {"login": "active", "two": "unknown"}
    assert holders(app) == {"login/1.1": ("in_progress", "ann")}


def test_what_another_clone_applied_hides_no_feedback(app):
    app.commit({LOCAL: '{"change": "theirs", "feedback_applied": ["feedback-001"]}'})
    app.write({".claude/state/feedback-log.json": '{"entries": [{"id": "feedback-001"}]}'})
    login = worktree(app, "login")
    assert len(ask(login, "feedback", "list", "--pending")) == 1
    assert local(login)["feedback_applied"] == []


def test_a_worktree_that_holds_another_is_not_removed(app):
    app.commit({".gitignore": "inner\n"})
    worktree(app, "login").git("worktree", "add", "-q", "inner")
    assert "holds the worktree" in app.graft("worktree", "remove", "login", status=1).stderr


def test_ticks_that_a_new_worktree_lacks_are_pointed_out(app):
    app.graft("task", "done", "login/1.1")
    assert "uncommitted edits are not in" in app.graft("worktree", "add", "login").stderr


def numbered(*texts):
    return "".join(f"- [ ] 1.{at} {text}\n" for at, text in enumerate(texts, 1))


@pytest.mark.parametrize("seed", SEEDS)
def test_what_graft_knows_of_a_task_stays_with_its_text(repo, seed):
    dice, texts = random.Random(seed), ["Model", "Form", "Docs", "Tests", "Release"]
    repo.commit({plan("c"): numbered(*texts)})
    repo.graft("task", "start", "c/1.2", "--by", "ann")
    repo.graft("task", "block", "c/1.3")
    repo.graft("task", "depend", "c/1.5", "--after", "c/1.2")
    for step in range(8):
        some = dice.sample(texts, 5 if step % 2 else 4)
        repo.write({plan("c"): numbered(*some)})
        found = {task["description"]: task for task in tasks(repo).values()}
        if step % 2:
            held = {text: t["status"] for text, t in found.items() if t["status"] != "pending"}
            assert held == {"Form": "in_progress", "Docs": "blocked"}, some
            edges = {text: t["depends_on"] for text, t in found.items() if t["depends_on"]}
            assert edges == {"Release": [found["Form"]["id"]]}, some


def test_repeated_and_slightly_edited_texts_are_followed(repo):
    repo.commit({plan("c"): numbered("Build API", "Test", "Build UI", "Test")})
    for id in ("c/1.3", "c/1.4"):
        repo.graft("task", "start", id, "--by", id)
    repo.write({plan("c"): numbered("A", "B", "Build API", "Test", "Build UI.", "Test")})
    assert {id: by for id, (_, by) in holders(repo).items()} == {"c/1.5": "c/1.3", "c/1.6": "c/1.4"}


def test_an_id_that_has_just_passed_to_another_task_is_asked_about(app):
    app.graft("task", "start", "login/1.1")
    app.write({plan("login"): numbered("New", "Model")})
    assert "is now 'login/1.2'" in app.graft("task", "done", "login/1.1", status=1).stderr
    assert "[x]" not in (app.path / plan("login")).read_text()
    app.graft("task", "done", "login/1.1")


def test_a_task_that_left_is_known_again_by_its_label_but_not_by_a_like_text(app):
    app.write({plan("login"): numbered("Model", "Write the tests of the login module", "Docs")})
    for id in ("login/1.2", "login/1.3"):
        app.graft("task", "block", id)
    app.graft("task", "add", "ship", "Ship", "--after", "login/1.1")
    app.write({plan("login"): ""})
    app.graft("task", "depend", "ship", "--remove", "--after", "login/1.1")
    text = "- [ ] 1.1 Model\n- [ ] 1.3 Manual\n- [ ] 2.1 Write the tests of the billing module\n"
    app.write({plan("login"): text})
    assert list(tasks(app, "--ready")) == ["ship", "login/1.1", "login/2.1"]


def test_a_reworded_task_keeps_its_claim_beside_a_like_one(app):
    app.write({plan("login"): numbered("Add the users endpoint", "Docs")})
    app.graft("task", "start", "login/1.1", "--by", "ann")
    texts = "Add the users endpoint, with paging", "Add the orders endpoint", "Docs"
    app.write({plan("login"): numbered(*texts)})
    assert list(holders(app)) == ["login/1.1"]


def test_claims_of_two_changes_in_one_checkout_survive_a_repair(app):
    app.commit({plan("pay"): "- [ ] 1 Pay\n"})
    app.graft("task", "start", "login/1.1", "--by", "ann")
    app.graft("task", "start", "pay/1", "--by", "bob")
    shutil.rmtree(app.path / ".claude/state")
    assert list(holders(app)) == ["login/1.1", "pay/1"]


def test_a_sparse_main_checkout_drops_no_change(app):
    other = worktree(app, "other")
    app.git("sparse-checkout", "set", "src")
    assert len(tasks(other)) == 3


def test_the_file_of_another_change_says_nothing_of_feedback_here(app):
    login, other = worktree(app, "login"), worktree(app, "other")
    app.graft("feedback", "add", "Validate")
    other.graft("feedback", "apply", "1")
    shutil.copy(other.path / LOCAL, login.path / LOCAL)
    for _ in range(2):
        assert len(ask(login, "feedback", "list", "--pending")) == 1
        app.graft("resume")

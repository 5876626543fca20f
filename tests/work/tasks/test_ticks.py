"""Which copy of a tasks.md gets a tick, and for how long a tick elsewhere counts."""

import shutil

import pytest

from tests.support import Repo
from tests.work.helpers import GRAPH, PLAN, ask, conflict, plan, put, state, stored, tasks, worktree

pytestmark = pytest.mark.usefixtures("in_process")

LOGIN = plan("login")
FIRST = PLAN.replace("[ ]", "[x]", 1)


def spare(app, name="agent"):
    app.git("worktree", "add", "-q", f"../{name}", "-b", name)
    return Repo(app.path.with_name(name))


def text(tree):
    return (tree.path / LOGIN).read_text()


def done(tree):
    return list(tasks(tree, "--status", "completed"))


@pytest.mark.parametrize("with_home", [False, True])
@pytest.mark.parametrize("make", [spare, lambda app: worktree(app, "other")])
def test_a_tick_goes_to_the_callers_copy_and_counts_everywhere(app, make, with_home):
    home, agent = worktree(app, "login") if with_home else app, make(app)
    agent.graft("task", "start", "login/1.1")

    assert ask(agent, "task", "done", "login/1.1")["ticked_in"] == str(agent.path)

    assert text(agent) == FIRST
    assert [tree.git("status", "--porcelain") for tree in (app, home)] == ["", ""]
    assert done(home) == ["login/1.1"]
    shutil.rmtree(state(app))
    assert done(app) == ["login/1.1"]
    agent.graft("task", "reopen", "login/1.1")
    assert (text(agent), done(app)) == (PLAN, [])


def test_the_ticks_of_several_worktrees_add_up_and_outlast_their_merges(app):
    login, agent = worktree(app, "login"), spare(app)
    login.graft("task", "done", "1.1")
    agent.graft("task", "done", "login/1.3")
    agent.commit()
    app.git("merge", "agent")
    app.graft("worktree", "remove", "agent")
    assert done(login) == ["login/1.1", "login/1.3"]
    login.commit()
    app.git("merge", "login")
    assert done(app) == ["login/1.1", "login/1.3"]


def test_an_uncommitted_tick_ends_with_its_worktree(app):
    agent = spare(app)
    agent.graft("task", "done", "login/1.1")
    shutil.rmtree(agent.path)
    assert done(app) == []


def finish_and_remove(app, name="agent"):
    agent = spare(app, name)
    agent.graft("task", "done", "login/1.1")
    agent.commit()
    app.git("update-ref", f"refs/remotes/origin/{name}", name)
    app.git("worktree", "remove", str(agent.path))


def test_a_committed_tick_counts_for_as_long_as_its_branch_exists(app):
    finish_and_remove(app)
    assert ask(app, "task", "next", "--claim")["id"] == "login/1.2"
    assert tasks(app)["login/1.1"]["ticked_in"] == "agent"
    for branch in ("agent", "main"):
        app.git("switch", "-q", branch)
        assert done(app) == ["login/1.1"]
    app.git("branch", "-D", "agent")
    assert tasks(app)["login/1.1"]["ticked_in"] == "origin/agent"
    app.git("branch", "-rD", "origin/agent")
    assert "this completed task is reopened" in app.graft("task", "list").stderr
    assert done(app) == []


def test_a_branchs_tick_counts_again_after_the_previous_release_reopened_the_task(app):
    finish_and_remove(app)
    graph = stored(app, GRAPH)
    graph["tasks"]["login/1.1"]["status"] = "pending"
    put(app, {GRAPH: graph})
    assert done(app) == ["login/1.1"]


def test_main_decides_once_it_has_merged_a_removed_worktrees_branch(app):
    finish_and_remove(app)
    app.git("merge", "agent")
    app.commit({LOGIN: PLAN})
    assert "the branch" not in app.graft("task", "next").stderr
    assert done(app) == []


def test_reopening_and_handing_out_name_the_branch_with_the_work(app):
    finish_and_remove(app)
    for command in (["reopen", "login/1.1"], ["next"], ["start", "login/1.1"]):
        assert "the branch agent has its tick" in app.graft("task", *command).stderr
    assert done(app) == []


def test_removing_a_changes_own_worktree_reopens_and_names_its_branch(app):
    login = worktree(app, "login")
    login.graft("task", "done", "1.1")
    login.commit()
    said = app.graft("worktree", "remove", "login", "--force").stderr
    said += app.graft("task", "list").stderr
    assert "is reopened; the branch login still has its tick" in said
    assert "the branch login has its tick" in app.graft("task", "next", "--claim").stderr


def test_a_stashed_tick_reopens_the_task_and_says_so(app):
    agent = spare(app)
    agent.graft("task", "done", "login/1.1")
    agent.git("stash", "-q")
    said = app.graft("task", "next", "--claim", "--by", "bob").stderr
    assert f"is reopened; its tick in {agent.path} was cleared, stashed or deleted" in said
    agent.git("stash", "pop", "-q")
    assert "so completed, while bob held it" in app.graft("task", "list").stderr


def test_a_spare_worktree_is_announced_and_told_where_the_tasks_are(app):
    login = worktree(app, "login")
    said = spare(app).graft("task", "next", "--here", status=3).stderr
    assert "this worktree is now registered" in said
    assert f"It belongs to the worktree {login.path}." in said


@pytest.mark.parametrize("name", ["agent", "login"])
def test_a_tick_outlasts_a_rebase_and_a_switch_of_branch(app, name):
    agent = spare(app, name)
    agent.commit({"file": "theirs\n"})
    agent.graft("task", "done", "login/1.1")
    agent.commit()
    app.commit({"file": "ours\n"})
    conflict(agent, "rebase", "main")
    assert (text(agent), done(app)) == (PLAN, ["login/1.1"])
    agent.git("rebase", "--abort")
    agent.git("switch", "-qc", "next", "main")
    assert done(app) == done(app) == ["login/1.1"]
    agent.git("branch", "-D", name)
    assert done(app) == []


def test_a_tick_follows_its_text_when_the_plan_is_renumbered(app):
    agent = spare(app)
    app.commit({LOGIN: "- [ ] 1.1 Review\n- [ ] 1.2 Model\n"})
    agent.graft("task", "done", "login/1.2")
    assert (text(agent), done(app)) == (FIRST, ["login/1.2"])


def test_nested_files_with_equal_texts_are_told_apart(app):
    app.commit({plan("login/api"): PLAN})
    agent = spare(app)
    agent.graft("task", "done", "login/api/1.1")
    assert (text(agent), done(app)) == (PLAN, ["login/api/1.1"])
    assert app.git("status", "--porcelain") == ""


def test_a_tick_in_a_utf_16_copy_counts(app):
    spare(app).write({LOGIN: FIRST.encode("utf-16")})
    assert done(app) == ["login/1.1"]


def test_a_worktree_that_archived_the_change_keeps_its_ticks(app):
    spare(app).write({LOGIN: None, plan("archive/2026-01-01-login"): FIRST})
    assert done(app) == ["login/1.1"]


@pytest.mark.parametrize(("verb", "word"), [("done", "ticked"), ("reopen", "cleared")])
def test_from_main_the_changes_worktree_is_edited_and_named(app, verb, word):
    login = worktree(app, "login")
    login.write({LOGIN: PLAN if verb == "done" else FIRST})
    said = app.graft("task", verb, "login/1.1").stderr
    assert said.count(f"{word} in another checkout, {login.path}") == 1
    assert text(login) == (FIRST if verb == "done" else PLAN)
    assert app.git("status", "--porcelain") == ""


def test_main_repeats_no_tick_and_clears_it_where_it_is(app):
    agent = spare(app)
    agent.graft("task", "done", "login/1.1")
    app.graft("task", "done", "login/1.1")
    assert text(app) == PLAN
    assert str(agent.path) in app.graft("task", "reopen", "login/1.1").stderr
    assert (text(agent), done(app)) == (PLAN, [])


def test_reopening_an_inherited_tick_changes_only_the_callers_copy(app):
    app.commit({LOGIN: FIRST})
    agent, other = spare(app), spare(app, "other")
    agent.graft("task", "reopen", "login/1.1")
    assert (text(agent), text(app), done(app)) == (PLAN, FIRST, [])
    assert str(agent.path) in other.graft("task", "done", "login/1.1").stderr
    assert (text(agent), done(app)) == (FIRST, ["login/1.1"])


def test_a_reopening_holds_against_every_copy_that_inherited_the_tick(app):
    worktree(app, "login")
    app.commit({LOGIN: FIRST})
    agent, other = spare(app), spare(app, "other")
    agent.graft("task", "reopen", "login/1.1")
    other.graft("task", "done", "login/1.3")
    assert done(app) == ["login/1.3"]


@pytest.mark.parametrize("how", [[], ["--squash"]])
def test_a_stale_copy_does_not_undo_a_box_cleared_on_main(app, how):
    agent = spare(app)
    agent.commit({LOGIN: FIRST})
    app.git("merge", *how, "agent")
    app.commit()
    app.commit({LOGIN: PLAN})
    assert done(app) == []
    assert "another checkout" in agent.graft("task", "done", "login/1.1").stderr
    assert done(app) == ["login/1.1"]


def test_done_with_check_judges_the_checkout_that_gets_the_tick(app):
    app.define({"n": {"run": "cat n"}}, checks={"few": {"query": "n", "value": ".", "max": 1}})
    app.commit({"n": "0"})
    worktree(app, "login")
    agent = spare(app)
    agent.commit({"n": "2"})
    agent.graft("task", "done", "login/1.1", "--check", status=3)


@pytest.fixture
def hub(app):
    """A clone in which the remote's merges are made."""
    app.git("clone", "-q", ".", "../hub")
    app.git("remote", "add", "origin", "../hub")
    return Repo(app.path.with_name("hub"))


def merge_remotely(app, hub, how="merge"):
    worktree(app, "login").commit({LOGIN: FIRST, "code": "new"})
    hub.commit({"other": "work"})
    hub.git("fetch", "-q")
    command = {"merge": ["merge"], "squash": ["merge", "--squash"], "rebase": ["cherry-pick"]}
    hub.git(*command[how], "origin/login")
    hub.commit()
    app.git("fetch", "-q")
    app.graft("worktree", "remove", "login")
    app.git("branch", "-D", "login")


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_merged_work_stays_done_until_main_clears_its_box(app, hub, how):
    merge_remotely(app, hub, how)
    assert tasks(app)["login/1.1"]["ticked_in"] == "origin/main"
    shutil.rmtree(state(app))
    assert done(app) == ["login/1.1"]
    app.git("merge", "origin/main")
    assert "ticked_in" not in tasks(app)["login/1.1"]
    app.write({LOGIN: PLAN})
    assert done(app) == []
    app.commit()
    assert done(app) == []


def test_work_merged_upstream_of_a_fork_stays_done(app, hub):
    merge_remotely(app, hub)
    app.git("remote", "rename", "origin", "upstream")
    assert tasks(app)["login/1.1"]["ticked_in"] == "upstream/main"


def test_a_new_change_takes_no_ticks_from_an_archived_one_of_its_name(app):
    spare(app).commit({LOGIN: FIRST})
    app.commit({LOGIN: "- [ ] 1.1 Passkeys\n", plan("archive/2025-01-01-login"): FIRST})
    assert done(app) == []


@pytest.mark.parametrize("archive", [{plan("archive/2026-01-01-login"): FIRST}, {}])
def test_work_that_the_remote_archived_or_deleted_stays_done(app, hub, archive):
    merge_remotely(app, hub)
    hub.commit({LOGIN: None, **archive})
    app.git("fetch", "-q")
    assert done(app) == ["login/1.1"]


def test_an_older_archive_of_the_same_name_completes_nothing(app):
    app.commit({LOGIN: None, plan("archive/2025-01-01-login"): FIRST})
    spare(app)
    app.commit({LOGIN: PLAN})
    assert done(app) == []


def test_a_merge_that_the_remote_undoes_reopens(app, hub):
    merge_remotely(app, hub)
    hub.git("reset", "-q", "--hard", "HEAD~2")
    app.git("fetch", "-q")
    assert done(app) == []


def test_work_that_is_not_pulled_can_be_reopened(app, hub):
    merge_remotely(app, hub)
    assert "stays ticked in origin/main" in app.graft("task", "reopen", "login/1.1").stderr
    assert done(app) == []

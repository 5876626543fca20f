"""Claims, outputs and added dependencies stay with a task that is renumbered or away a while."""

import random

import pytest

from tests.support import seeds
from tests.work.helpers import (
    ask,
    holders,
    plan,
    stored,
    tasks,
    worktree,
)

pytestmark = pytest.mark.usefixtures("in_process")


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


def numbered(*texts):
    return "".join(f"- [ ] 1.{at} {text}\n" for at, text in enumerate(texts, 1))


@pytest.mark.parametrize("seed", seeds(2))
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
    assert ask(app, "task", "done", "login/1.1")["description"] == "New"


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


def test_tasks_that_leave_and_come_back_keep_claims_outputs_and_edges(app):
    app.graft("task", "add", "ship", "Ship it", "--after", "login/1.2")
    app.graft("task", "done", "login/1.1", "--output", "7")
    app.graft("task", "start", "login/1.3", "--by", "ann")
    text = (app.path / plan("login")).read_text()
    app.write({plan("login"): None})
    assert list(tasks(app)) == ["ship"]

    app.write({plan("login"): text})

    found = tasks(app)
    assert (found["login/1.1"]["output"], found["login/1.3"]["assigned_to"]) == (7, "ann")
    assert (found["ship"]["depends_on"], found["ship"]["ready"]) == (["login/1.2"], False)

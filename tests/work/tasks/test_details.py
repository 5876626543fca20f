"""`task show`, nested tasks.md files, and dependencies on archived changes."""

import pytest

from tests.work.helpers import GRAPH, ask, plan, state, tasks, worktree

pytestmark = pytest.mark.usefixtures("in_process")

DETAILED = """\
# Plan

## 1. Build ##
- [ ] 1.1 Model
- [ ] 1.2 Form that is
  wrapped (depends on 1.1)
lazily
  - a detail

  ```sh
  # a comment
  ```
  - [ ] 1.2.1 Sub-step
    its own detail
  - _Requirements: 4_

Prose of the section.
- [ ] 1.3 Docs
"""
SCHEMA = "artifacts:\n- {id: tasks, generates: '%s'}\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_show_and_next_give_the_whole_task(repo, encoding, newline):
    repo.write({plan("a"): DETAILED.replace("\n", newline).encode(encoding)})
    repo.graft("task", "done", "a/1.1", "--output", '{"rows": 3}')
    shown = ask(repo, "task", "show", "a/1.2")
    assert shown == ask(repo, "task", "next")
    assert shown == tasks(repo)["a/1.2"] | {
        "text": "Form that is\n  wrapped (depends on 1.1)\nlazily\n  - a detail\n\n"
        "  ```sh\n  # a comment\n  ```\n  - _Requirements: 4_",
        "heading": "1. Build",
        "file": str(repo.path / plan("a")),
        "line": 5,
        "parent": None,
        "substeps": ["a/1.2.1"],
        "dependencies": [
            {"id": "a/1.1", "status": "completed", "description": "Model", "output": {"rows": 3}}
        ],
    }
    assert ask(repo, "task", "show", "a/1.2.1")["text"] == "Sub-step\nits own detail"
    said = repo.graft("task", "show", "a/1.2").stdout
    assert all(each in said for each in ("a detail", "tasks.md:5", "1. Build", '{"rows":3}'))
    assert "a detail" not in (state(repo) / GRAPH).read_text()


def test_details_hide_credentials_and_control_characters(repo):
    token, key = "ghp_" + "a" * 30, "-----BEGIN RSA PRIVATE" + " KEY-----\n  MIIsecret"
    repo.write({plan("a"): f"# {token}\n- [ ] 1 Use\n  {token} \x1b[2J\n  {key}\n"})
    for options in ([], ["--json"]):
        said = repo.graft("task", "show", "a/1", *options).stdout
        assert said.count("[credential]") == 3
        assert not any(each in said for each in (token, "MIIsecret", "\x1b"))


def test_a_task_added_by_hand_has_no_file(repo):
    repo.graft("task", "add", "ship", "Ship it")
    shown = ask(repo, "task", "show", "ship")
    assert (shown["text"], shown["file"], shown["line"]) == ("Ship it", None, None)
    assert repo.graft("task", "show", "ship").stdout == "ship  ready\n  Ship it\n"


def test_nested_files_have_their_own_ids_and_ticks(repo):
    back = "- [ ] 1.1 Test\n- [ ] 1.2 API (depends on 1.1)\n"
    front = "- [ ] 1.1 Test (depends on back/1.2)\n"
    repo.commit({plan("a/back"): back, plan("a/web/front"): front})
    tree = worktree(repo, "a")
    assert {id: task["depends_on"] for id, task in tasks(tree).items()} == {
        "a/back/1.1": [],
        "a/back/1.2": ["a/back/1.1"],
        "a/web/front/1.1": ["a/back/1.2"],
    }
    assert "now ready: a/back/1.2" in tree.graft("task", "done", "back/1.1").stdout
    assert (tree.path / plan("a/back")).read_text() == back.replace("[ ]", "[x]", 1)
    assert (tree.path / plan("a/web/front")).read_text() == front
    assert (repo.path / plan("a/back")).read_text() == back
    assert ask(tree, "task", "next")["file"] == str(tree.path / plan("a/back"))
    assert plan("a/back") in tree.graft("task", "remove", "back/1.2", status=1).stderr
    tree.write({plan("a"): "- [ ] 1.1 Test\n"})
    done = {id: task["status"] == "completed" for id, task in tasks(tree).items()}
    assert (done["a/1.1"], done["a/back/1.1"], len(done)) == (False, True, 4)


@pytest.mark.parametrize("setting", ["openspec/config.yaml", "openspec/changes/a/.openspec.yaml"])
@pytest.mark.parametrize(
    ("name", "schema", "expected"),
    [
        ("spec-driven", None, ["a/1"]),
        ("own", SCHEMA % "**/tasks.md", ["a/1", "a/x/1", "a/x/y/1"]),
        ("own", SCHEMA % "*/tasks.md", ["a/x/1"]),
        ("own", SCHEMA % "tasks.md", ["a/1"]),
        ("own", SCHEMA % "none/tasks.md", ["a/1"]),
        ("own", "artifacts: [", ["a/1", "a/x/1", "a/x/y/1"]),
    ],
)
def test_the_schema_says_which_files_count(repo, setting, name, schema, expected):
    repo.write({plan(each): "- [ ] 1 Do\n" for each in ("a", "a/x", "a/x/y", "a/.hidden")})
    repo.write({setting: f"schema: {name}\n"})
    if schema:
        repo.write({"openspec/schemas/own/schema.yaml": schema})
    assert list(tasks(repo)) == expected


def test_a_dependency_on_an_archived_change_is_met(app):
    app.write({plan("b"): "- [ ] 1 Use (depends on login/1.1)\n- [ ] 2 Too\n"})
    app.graft("task", "depend", "b/2", "--after", "login/1.3")
    app.graft("task", "done", "login/1.1", "--output", "7")
    (archive := app.path / "openspec/changes/archive").mkdir()
    (archive.parent / "login").rename(archive / "2026-01-31-login")
    app.write({plan("c"): "- [ ] 1 All (depends on login, 2026-01-31-login/1.1, logout/1)\n"})
    assert list(tasks(app, "--ready")) == ["b/1", "b/2", "c/1"]
    (note,) = ask(app, "doctor")
    assert note["detail"].startswith("depends on logout/1, which")
    (need,) = ask(app, "task", "show", "b/1")["dependencies"]
    assert (need["id"], need["status"], need["output"]) == ("login/1.1", "archived", 7)


def test_a_nested_task_is_shown_and_ticked_in_the_callers_copy(repo):
    same = "- [ ] 1 Test\n"
    repo.commit({plan("a/back"): same, plan("a/front"): same, plan("b"): same})
    home, other = worktree(repo, "a"), worktree(repo, "b")
    other.write({plan("a/front"): "\n" + same})
    shown = ask(other, "task", "show", "a/front/1")
    assert (shown["file"], shown["line"]) == (str(other.path / plan("a/front")), 2)
    other.graft("task", "done", "a/front/1")
    assert (other.path / plan("a/front")).read_text() == "\n- [x] 1 Test\n"
    assert (home.path / plan("a/front")).read_text() == same
    assert list(tasks(home, "--status", "completed")) == ["a/front/1"]


def test_an_archive_that_this_checkout_lacks_gets_a_note(app):
    app.commit({plan("b"): "- [ ] 1 Use (depends on old/1)\n"})
    tree = worktree(app, "b")
    app.commit({plan("archive/2026-01-31-old"): "- [x] 1 Make\n"})
    said = tree.graft("task", "next").stderr
    assert "depends on old/1, whose code is on" in said and "names no task" not in said

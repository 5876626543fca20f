"""One query across the repositories of a workspace."""

import json
from pathlib import Path

import pytest
import yaml

from tests.query.helpers import READ
from tests.support import Repo, graft

ALL = {"api": {"failed": 0}, "cli": {"failed": 1}, "web": {"failed": 5}}


def member(path, failed=0, state=None):
    repo = Repo.init(path)
    repo.define(state or {"tests": READ})
    repo.commit({"value.json": json.dumps({"failed": failed})})
    return repo


def workspace(*repositories, file="workspace.yaml"):
    entries = [entry if isinstance(entry, dict) else {"path": entry} for entry in repositories]
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_text(yaml.safe_dump({"name": "work", "repositories": entries, "theme": "x"}))


@pytest.fixture
def web(tmp_path):
    workspace(
        {"path": "src/api", "tags": ["core"], "colour": "red"},
        {"path": "src/cli", "tags": ["core", "tool"]},
        "src/web",
    )
    return [member(tmp_path / "src" / name, data["failed"]) for name, data in ALL.items()][-1]


def ask(*args, **options):
    return graft("workspace", "query", "tests", "--format", "json", *args, **options)


def answers(done):
    rows = json.loads(done.stdout)
    return {Path(row["repository"]).name: row["data"] for row in rows if "data" in row}


def test_every_repository_answers_in_order_and_shares_its_cache(web):
    web.query("tests")

    assert list(answers(ask()).items()) == list(ALL.items())
    assert answers(ask("--cached")) == ALL
    assert web.runs() == 3


def test_an_edit_in_one_repository_reruns_that_one(web):
    assert answers(ask()) == answers(ask()) == ALL
    web.write({"value.json": '{"failed": 6}'})

    assert answers(ask()) == {**ALL, "web": {"failed": 6}}
    assert web.runs() == 4


def test_repositories_with_failing_tests_are_one_line_away(web):
    table = graft("workspace", "query", "tests", "--where", ".failed > 0").stdout

    assert "cli" in table and "web" in table
    assert "api" not in table
    assert json.loads(ask("--where", ".failed > 9").stdout) == []


def test_a_tag_selects_before_anything_runs(web):
    assert answers(ask("--tag", "core", "--jq", ".failed")) == {"api": 0, "cli": 1}
    assert web.runs() == 2


def test_aggregates(web):
    for how, value in {"sum": 6, "avg": 2, "min": 0, "max": 5}.items():
        assert json.loads(ask("--jq", ".failed", "--aggregate", how).stdout) == value

    assert "number" in ask("--jq", ".failed | tostring", "--aggregate", "sum", status=1).stderr


def test_cached_runs_nothing(web):
    web.query("tests")

    assert answers(ask("--cached", status=3)) == {"web": ALL["web"]}
    assert web.runs() == 1


def test_broken_repositories_are_named_and_the_others_answer(web, tmp_path):
    member(tmp_path / "failing", state={"tests": "echo no luck >&2; exit 1"})
    member(tmp_path / "garbled").write({"graft.yaml": "state: ["})
    (tmp_path / "plain").mkdir()
    workspace("absent", "failing", "garbled", "plain", "src/web")

    for _ in range(2):
        done = ask(status=1)
        rows = json.loads(done.stdout)
        errors = {Path(row["repository"]).name: row["error"] for row in rows if "error" in row}
        assert answers(done) == {"web": ALL["web"]}
        assert set(errors) == {"absent", "failing", "garbled", "plain"}
        assert "no luck" in errors["failing"]

    done = graft("workspace", "query", "tests", "--where", ".failed > 0", status=1)
    assert "absent" in done.stdout


def test_a_repository_without_the_query_is_skipped_with_a_note(web, tmp_path):
    member(tmp_path / "docs", state={"words": "echo 1"})
    workspace("docs", "src/web")

    done = ask()

    assert answers(done) == {"web": ALL["web"]}
    assert "docs" in done.stderr


def test_a_glob_sees_a_new_repository(web, tmp_path):
    workspace("src/*")
    assert answers(ask()) == answers(ask()) == ALL

    member(tmp_path / "src/new", 9)

    assert answers(ask()) == {**ALL, "new": {"failed": 9}}


def test_each_way_to_name_the_workspace_outranks_the_last(web, tmp_path):
    Path("workspace.yaml").unlink()
    assert "workspace" in ask(status=1).stderr

    member(Path.home() / "own")
    workspace("~/own", file=Path.home() / ".config/grove/workspace.yaml")
    assert list(answers(ask(cwd="src"))) == ["own"]

    workspace("src/api")
    assert list(answers(ask(cwd="src"))) == ["api"]

    workspace("../src/cli", file="other/named.yaml")
    env = {"GRAFT_WORKSPACE": str(tmp_path / "other/named.yaml")}
    assert list(answers(ask(cwd="src", env=env))) == ["cli"]

    workspace("src/web", file="given.yaml")
    assert list(answers(ask("-w", "../given.yaml", cwd="src", env=env))) == ["web"]


def test_repositories_run_in_parallel(tmp_path):
    for own, other in ["ab", "ba"]:
        run = f'touch "$HOME/{own}"; until [ -e "$HOME/{other}" ]; do sleep 0.02; done; echo 1'
        member(tmp_path / own, state={"tests": {"run": run, "timeout": 20}})
    workspace("a", "b")

    assert answers(ask()) == {"a": 1, "b": 1}


def test_list_names_the_repositories_and_runs_nothing(web):
    rows = json.loads(graft("workspace", "list", "--format", "json").stdout)

    assert [Path(row["repository"]).name for row in rows] == list(ALL)
    assert rows[1]["tags"] == ["core", "tool"]
    assert web.runs() == 0


def test_a_broken_filter_is_refused_before_anything_runs(web):
    assert "bad jq program" in ask("--where", ".failed >", status=1).stderr
    assert web.runs() == 0


def test_a_bad_workspace_file_is_an_error_with_its_line():
    Path("workspace.yaml").write_text("name: work\nrepositories:\n  - tags: [core]\n")

    message = ask(status=1).stderr

    assert "workspace.yaml:3" in message
    assert "path" in message


def test_a_link_to_a_member_is_no_second_member(web, tmp_path):
    (tmp_path / "src/current").symlink_to("web")
    workspace("src/*")
    assert answers(ask()) == ALL

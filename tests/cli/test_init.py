"""`graft init` writes queries that work, and loses nothing."""

import json

import pytest
import yaml

from tests.support import graft

PROJECTS = {
    "python": {
        "pyproject.toml": "[project]\nname = 'x'\n",
        "a.py": "# TODO\n" * 700,
        "it's b.py": "pass\n" * 31,
    },
    "javascript": {"package.json": "{}\n", "src/a.js": "// TODO\n" * 700, "b c.js": ";\n" * 31},
    "go": {"go.mod": "module x\n", "a.go": "// TODO\n" * 700, "größe.go": "\n" * 31},
    "rust": {"Cargo.toml": "[package]\n", "src/a.rs": "// TODO\n" * 700, "-b.rs": "\n" * 31},
}


def defined(repo, folder="."):
    return yaml.safe_load((repo.path / folder / "graft.yaml").read_bytes())


def answers(repo, *flags):
    return {name: repo.data(name, *flags) for name in defined(repo)["state"]}


@pytest.mark.parametrize("language", PROJECTS)
def test_the_queries_measure_the_repositorys_language(repo, language):
    repo.commit(PROJECTS[language])
    repo.graft("init")
    assert answers(repo) == {"files": 3, "todos": 700, "lines": 731}
    assert repo.git("status", "--porcelain") == "?? graft.yaml"


@pytest.mark.parametrize(
    ("folder", "paths", "groups"),
    [
        (".", ["src/a/x.py", "tests/x.py"], {"src", "tests"}),
        (".", ["packages/a/x.ts", "packages/b/x.ts"], {"packages/a", "packages/b"}),
        ("app", ["app/src/x.go", "app/cmd/x.go", "other/x.go"], {"app/src", "app/cmd"}),
    ],
)
def test_lines_are_grouped_at_the_depth_where_the_code_divides(repo, folder, paths, groups):
    repo.commit(dict.fromkeys(paths, "x\n"))
    here = repo.path / folder
    graft("init", cwd=here)
    by = defined(repo, folder)["state"]["lines"]["by"]
    grouped = graft("state", "query", "lines", "--raw", "--by", by, cwd=here).stdout
    assert json.loads(grouped)["by"] == dict.fromkeys(groups, 1)


def test_the_queries_work_at_a_commit_that_has_no_files(repo):
    empty = repo.commit()
    repo.commit(PROJECTS["python"] | PROJECTS["go"])
    repo.graft("init")
    expected = {"files": 0, "todos": 0, "lines": 0}
    assert answers(repo, "--commit", empty) == expected


def test_a_repository_without_commits_gets_queries_too(repo):
    repo.graft("init")
    repo.commit()
    assert answers(repo) == {"files": 1, "todos": 0, "lines": 0}


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("# mine\ndeps: {a: b}", "utf-8"),
        ("# mine\nstate:\ndeps: {a: b}\n", "utf-8"),
        ("# mine\nstate: {}\ndeps: {a: b}\n", "utf-8"),
        ("# mine\r\ndeps: {a: b}\r\n", "utf-16"),
    ],
    ids=["no final newline", "empty section", "empty mapping", "UTF-16"],
)
def test_a_file_without_queries_keeps_what_it_holds(repo, text, encoding):
    repo.commit({"graft.yaml": text.encode(encoding)})
    repo.graft("init")
    assert (repo.path / "graft.yaml").read_text(encoding).startswith("# mine\n")
    assert defined(repo)["deps"] == {"a": "b"}
    assert json.loads(repo.graft("state", "list", "--json").stdout)


@pytest.mark.parametrize("text", ["{deps: {a: b}}\n", "  deps: {a: b}\n", "deps: {a: b}\n...\n"])
def test_a_file_that_cannot_simply_be_appended_to_is_not_broken(repo, text):
    repo.commit({"graft.yaml": text})
    assert "nothing can be appended" in repo.graft("init", status=1).stderr
    assert (repo.path / "graft.yaml").read_text() == text


@pytest.mark.parametrize("text", ["state: {mine: echo 1}\n", "state: [broken\n"])
def test_a_file_with_queries_or_mistakes_is_left_alone(repo, text):
    repo.commit({"graft.yaml": text})
    assert "graft.yaml" in repo.graft("init", status=1).stderr
    assert (repo.path / "graft.yaml").read_text() == text


def test_outside_a_repository_nothing_is_written(tmp_path):
    assert "git repository" in graft("init", status=1).stderr
    assert not (tmp_path / "graft.yaml").exists()


def test_json_names_the_file_and_its_queries(repo):
    told = json.loads(repo.graft("init", "--json").stdout)
    assert told == {"path": str(repo.path / "graft.yaml"), "queries": ["files", "todos", "lines"]}

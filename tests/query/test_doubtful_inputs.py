"""`inputs` that cannot mean what the user wrote give the right answer or a warning."""

import json

import pytest

from tests.support import COUNT


def define(repo, read, inputs, files):
    repo.define({"q": {"run": f"{COUNT}cat {read} | wc -l", "cache": {"inputs": inputs}}})
    return repo.commit({"listed": "", **files})


def test_an_extended_glob_makes_the_whole_tree_the_key(repo):
    define(repo, "src/a.ts", ["listed", "src/**/*.@(js|ts)"], {"src/a.ts": ""})
    assert "extended glob 'src/**/*.@(js|ts)'" in repo.graft("state", "query", "q").stderr
    repo.write({"src/a.ts": "\n"})
    assert repo.data("q") == 1
    repo.commit({"src/a.ts": "\n\n"})
    assert repo.data("q") == 2


@pytest.mark.parametrize("pattern", ["app/[id]/page.ts", "app/[id]/*.[jt]s", "app/[id]"])
def test_brackets_also_stand_for_themselves(repo, pattern):
    define(repo, "'app/[id]/page.ts'", ["listed", pattern], {"app/[id]/page.ts": ""})
    assert repo.graft("state", "query", "q").stderr == ""
    repo.write({"app/[id]/page.ts": "\n"})
    assert repo.data("q") == 1
    repo.commit({"app/[id]/page.ts": "\n\n"})
    assert repo.data("q") == 2
    repo.commit({"README": ""})
    assert (repo.data("q"), repo.runs()) == (2, 3)


def test_a_stored_copy_from_misread_inputs_is_computed_again(repo):
    commit = define(repo, "listed", ["listed", "app/[id]"], {"app/[id]/a": ""})
    repo.query("q")
    for path in repo.entries():
        entry = json.loads(path.read_bytes())
        entry["metadata"]["inputs"] = "0" * 32
        path.write_text(json.dumps(entry)) if path.stem == commit else path.unlink()
    repo.graft("state", "query", "q", "--cached", status=3)


def test_each_pattern_that_matches_nothing_is_named(repo):
    inputs = ["listed", "scr/**", "pyproject.tmol", ".env"]
    define(repo, "listed", inputs, {".gitignore": ".env\n"})
    warnings = repo.graft("state", "query", "q").stderr.splitlines()
    assert [line.split("'")[1] for line in warnings] == inputs[1:3]
    assert "pyproject" not in repo.graft("state", "query", "q").stderr  # it may be optional


def test_a_link_to_a_file_outside_matters_only_if_it_is_an_input(repo, tmp_path):
    (repo.path / "NOTES").symlink_to(tmp_path / "notes")
    define(repo, "listed", ["listed", "**/*.py"], {"a.py": "", tmp_path / "notes": ""})
    assert repo.graft("state", "query", "q").stderr == ""
    repo.commit({"README": ""})
    assert (repo.data("q"), repo.runs()) == (0, 1)


@pytest.mark.parametrize("pattern", ["data/x", "data/*", "data/"])
@pytest.mark.parametrize("target", ["inside", "outside"])
@pytest.mark.parametrize("state", ["ignored", "untracked", "staged", "committed"])
@pytest.mark.parametrize("link", ["data", "data/x"])
def test_an_edit_behind_a_link_is_seen(repo, tmp_path, pattern, target, state, link):
    real = (repo.path if target == "inside" else tmp_path) / "real"
    ignore = f"/{link}\n" if state == "ignored" else ""
    define(repo, "data/x", ["listed", pattern], {f"{real}/x": "\n", ".gitignore": ignore})
    (repo.path / link).parent.mkdir(exist_ok=True)
    (repo.path / link).symlink_to(str(real) + link.removeprefix("data"))
    if state == "staged":
        repo.git("add", link)
    elif state == "committed":
        repo.commit()
    done = repo.graft("state", "query", "q", "--raw")
    assert done.stdout == "1\n"
    if (link, state, pattern) == ("data/x", "ignored", "data/*"):  # no glob selects ignored files
        assert "'data/*' of 'q' matches no committed file" in done.stderr
        return
    repo.write({f"{real}/x": "\n\n"})
    assert repo.data("q") == 2


def test_a_first_input_behind_a_committed_link_is_seen(repo):
    (repo.path / "src").mkdir()
    (repo.path / "src/vendor").symlink_to("../lib")
    define(repo, "src/vendor/*.py listed", ["listed", "src/**/*.py"], {"lib/README": ""})
    assert repo.data("q") == 0
    repo.write({"lib/README": "no input"})
    assert (repo.data("q"), repo.runs()) == (0, 1)
    repo.write({"lib/new.py": "\n"})
    assert repo.data("q") == 1


@pytest.mark.parametrize("ignored", ["data\n", ""])
def test_inputs_that_are_only_uncommitted_narrow_the_working_tree(repo, ignored):
    repo.define({"q": {"run": f"{COUNT}cat data", "cache": {"inputs": ["data"]}}})
    repo.commit({".gitignore": ignored})
    repo.write({"data": "1"})
    assert repo.graft("state", "query", "q").stderr == ""
    repo.git("commit", "--allow-empty", "-m", "other")
    repo.write({"README": ""})
    assert (repo.data("q"), repo.runs()) == (1, 1)
    repo.write({"data": "22"})
    assert repo.data("q") == 22


def test_commits_stay_apart_if_their_only_input_is_built(repo):
    repo.define({"q": {"setup": "cp a built", "run": "cat built", "cache": {"inputs": ["built"]}}})
    commits = [repo.commit({".gitignore": "built\n", "a": size}) for size in ("1", "2")]
    repo.commit()  # HEAD would be measured in place
    done = [repo.graft("state", "query", "q", "-c", each, "--raw") for each in commits]
    assert [(each.stdout, each.stderr) for each in done] == [("1\n", ""), ("2\n", "")]

"""`cache.inputs`: only the files that a query names decide whether it runs again."""

import pytest

from tests.fastpath.receipts import fast_hit
from tests.query.helpers import READ, error_of, filed_under, start_with, two_commits
from tests.support import COUNT

CHECKOUTS = 'echo checkout >> "$RUN_LOG"'


def reading(*inputs, run=READ, **keys):
    return {"run": run, "cache": {"inputs": list(inputs or ["value.json"])}, **keys}


def test_edits_and_commits_outside_the_inputs_run_nothing_and_hit_fast(repo):
    start_with(repo, reading())
    repo.query("q")

    repo.write({"notes": "x"})
    assert repo.query("q")["metadata"]["dirty"] is False
    head = repo.commit()
    reused = repo.query("q")

    assert (reused["data"], reused["metadata"]["commit_hash"]) == (1, head)
    assert filed_under(repo, head)
    assert head in fast_hit(repo, "state", "query", "q")
    assert repo.runs() == 1


def test_an_old_commit_with_the_same_inputs_is_not_checked_out(repo):
    first = start_with(repo, reading(setup=CHECKOUTS))
    second = repo.commit({"notes": "x"})
    repo.commit({"value.json": "2"})
    assert repo.data("q", "--commit", first) == 1

    assert repo.data("q", "--commit", second, "--cached") == 1
    assert second in fast_hit(repo, "state", "query", "q", "--commit", second, "--cached")
    assert (repo.runs("q"), repo.runs("checkout")) == (1, 1)
    assert repo.data("q") == 2


def test_an_edited_input_is_named_and_never_filed_under_the_commit(repo):
    head = start_with(repo, reading("*.json"))
    repo.commit({"same.json": "0"})
    repo.query("q")
    repo.write({"value.json": "2", "unrelated": "x"})

    why = repo.graft("state", "query", "q", "-v", "--raw")

    assert why.stdout.strip() == "2"
    assert "value.json" in why.stderr
    assert "same.json" not in why.stderr and "unrelated" not in why.stderr
    assert repo.query("q")["metadata"]["dirty"] is True
    assert repo.data("q", "--commit", "HEAD") == 1
    assert not filed_under(repo, head)
    assert repo.runs() == 2


def test_a_committed_input_is_named(repo):
    start_with(repo, reading("*.json"))
    repo.commit({"same.json": "0"})
    repo.query("q")
    repo.commit({"value.json": "2", "unrelated": "x"})

    why = repo.graft("state", "query", "q", "-v").stderr

    assert "value.json" in why
    assert "same.json" not in why and "unrelated" not in why


def test_patterns_are_gitignore_style_from_the_directory_of_graft_yaml(repo):
    repo.define({"q": reading("**/*.py", "!docs/**", "/top.toml", run=COUNT + "echo 0")})
    text = (repo.path / "graft.yaml").read_text()
    repo.commit({"graft.yaml": None, "svc/graft.yaml": text, "svc/a.py": "", ".gitignore": "gen*"})
    repo.query("q", cwd="svc")

    repo.write(dict.fromkeys(["b.py", "svc/docs/c.py", "svc/x/top.toml", "svc/gen.py"], ""))
    repo.query("q", cwd="svc")
    assert repo.runs() == 1

    for runs, change in enumerate([{"svc/x/d.py": ""}, {"svc/top.toml": ""}, {"svc/a.py": None}]):
        repo.write(change)
        repo.query("q", cwd="svc")
        assert repo.runs() == runs + 2, change


def test_the_name_and_mode_of_an_input_count(repo):
    start_with(repo, reading("*.json", run=COUNT + "echo 0"))
    repo.query("q")
    repo.commit({"value.json": None, "other.json": "1"})
    repo.query("q")
    (repo.path / "other.json").chmod(0o755)
    repo.query("q")

    assert repo.runs() == 3


def test_an_ignored_file_named_outright_counts(repo):
    repo.write({".gitignore": "local.json\n", "local.json": "5"})
    start_with(repo, reading("value.json", "local.json", run=COUNT + "cat local.json"))
    assert [repo.data("q"), repo.data("q")] == [5, 5]

    repo.write({"local.json": "6"})

    assert repo.data("q") == 6
    assert repo.runs() == 2


def test_inputs_that_match_nothing_warn_and_leave_the_commit_as_the_key(repo):
    start_with(repo, reading("*.typo"))
    assert "warning" in repo.graft("state", "query", "q").stderr

    repo.commit({"value.json": "2"})
    assert repo.data("q") == 2
    repo.write({"value.json": "3"})
    assert repo.data("q") == 3


def test_refresh_drops_a_result_with_its_copies(repo):
    first = start_with(repo, reading(run=COUNT + 'wc -l < "$RUN_LOG"'))
    repo.query("q")
    repo.commit({"notes": "x"})

    assert repo.data("q", "--refresh") == 2
    assert repo.data("q", "--commit", first) == 2


def test_invalidating_one_commit_drops_its_copies_and_no_other_result(repo):
    old, first = two_commits(repo, reading())
    repo.query("q", "--commit", old)
    repo.query("q")
    repo.commit({"notes": "x"})
    repo.query("q")

    repo.graft("state", "invalidate", "q", "--commit", "HEAD")

    repo.graft("state", "query", "q", "--cached", status=3)
    repo.graft("state", "query", "q", "--cached", "--commit", first, status=3)
    assert repo.data("q", "--cached", "--commit", old) == 1


@pytest.mark.parametrize(("inputs", "cause"), [('["*.{js,ts}"]', "{js,ts}"), ("{a: 1}", "inputs")])
def test_bad_inputs_are_an_error_with_their_line(repo, inputs, cause):
    repo.commit({"graft.yaml": f"state:\n  q:\n    run: echo 1\n    cache: {{inputs: {inputs}}}\n"})

    message = error_of(repo, "q")

    assert "graft.yaml:4" in message
    assert cause in message


@pytest.mark.parametrize("pattern", ["src/*", "/*", "*", "*/*"])
def test_a_star_that_matches_a_directory_takes_all_below_it(repo, pattern):
    repo.define({"q": {"run": "cat src/a/b", "cache": {"inputs": [pattern]}}})
    repo.commit({"src/top": "", "src/a/b": "1"})
    assert repo.data("q") == 1
    repo.commit({"src/a/b": "2"})
    assert repo.data("q") == 2


@pytest.mark.parametrize(
    ("link", "target", "pattern"),
    [
        ("c", "real/c", "/c"),
        ("lib", "real", "lib/*"),
        ("lib", "real", "/lib"),
        ("c", "hop", "/[ch]*"),
    ],
)
def test_a_link_that_leads_out_of_the_inputs_leaves_the_commit_as_the_key(
    repo, link, target, pattern
):
    repo.define({"q": reading(pattern, "top", run="cat c || cat lib/c")})
    (repo.path / link).symlink_to(target)
    (repo.path / "hop").symlink_to("real/c")
    repo.commit({"real/c": "1", "top": ""})
    assert "lack real/c" in repo.graft("state", "query", "q").stderr
    repo.write({"real/c": "2"})
    assert repo.data("q") == 2
    repo.commit()
    assert repo.data("q") == 2


def test_links_that_stay_among_the_inputs_change_nothing(repo):
    repo.define({"q": reading("*.json")})
    for link, target in {"value.json": "d/v.json", "e": "d", "loop": ".", "doc": "notes"}.items():
        (repo.path / link).symlink_to(target)
    for notes in "ab":
        repo.commit({"d/v.json": "1", "d/other": notes, "notes": notes})
        assert repo.graft("state", "query", "q").stderr == ""
    assert repo.runs() == 1


def test_a_link_on_the_way_to_an_input_counts(repo):
    repo.define({"q": reading("*.txt", run="cat lib/n.txt")})
    link = repo.path / "current"
    (repo.path / "lib").symlink_to("current")
    link.symlink_to("v1")
    repo.commit({"v1/n.txt": "1", "v2/n.txt": "2"})
    assert repo.data("q") == 1
    link.unlink()
    link.symlink_to("v2")
    assert repo.data("q") == 2
    repo.commit()
    assert repo.data("q") == 2


def test_a_link_into_a_submodule_that_is_no_input_is_pointed_out(repo):
    head = start_with(repo, reading("/value.json", "lib/*.txt"))
    (repo.path / "lib").symlink_to("sub/src")
    repo.git("add", "lib")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{head},sub")
    repo.git("commit", "-qm", "Add a submodule")
    assert "lack sub," in repo.graft("state", "history", "q").stderr


def test_ignored_files_in_a_named_directory_count_but_are_in_no_comparison(repo):
    repo.write({".gitignore": "*.pyc\n", "src/a.py": ""})
    start_with(repo, reading("src/", run="ls src | wc -l"))
    assert repo.data("q") == 1
    repo.write({"src/a.pyc": ""})
    assert repo.graft("state", "diff", "q", "HEAD").stdout == "No differences.\n"
    assert repo.data("q") == 2


def test_a_dirty_part_makes_a_composed_query_dirty_whatever_its_inputs(repo):
    head = start_with(repo, both=reading("graft.yaml", run="cat", compose=["q"]))
    repo.write({"value.json": "2"})
    answer = repo.query("both")
    assert (answer["data"], answer["metadata"]["dirty"]) == ({"q": 2}, True)
    repo.graft("state", "diff", "both", "HEAD")
    assert not [entry for entry in filed_under(repo, head) if '"q":2' in entry.read_text()]

"""`graft state list` and `graft state invalidate`."""

import json
import re

from tests.query.helpers import READ, filed_under, start_with, two_commits


def listing(repo, *flags):
    return repo.graft("state", "list", *flags).stdout


def invalidate(repo, *args):
    """The count that graft reports."""
    done = repo.graft("state", "invalidate", *args)
    return int(re.search(r"\b\d+\b", done.stdout)[0])


def test_list_shows_commands_and_what_is_cached(repo):
    commit = start_with(repo, other={"run": READ + " # other", "description": "The other one"})
    repo.query("q")
    heading, first, second = listing(repo).split("\n\n")
    assert heading == "State queries defined in graft.yaml:"
    assert first.splitlines()[:2] == ["q", f"  Command: {READ}"]
    assert re.search(rf"\n  Cached:  Yes \(commit {commit[:6]}\w*, .*(ago|now)\)", first)
    assert second.startswith("other\n")
    assert "The other one" in second
    assert "\n  Cached:  No" in second

    assert "Cached:" not in listing(repo, "--no-cache")
    rows = json.loads(listing(repo, "--json"))
    assert [(row["name"], row["cached"]) for row in rows] == [("q", True), ("other", False)]
    assert rows[0]["command"] == READ
    assert repo.runs() == 1


def test_list_does_not_count_a_result_that_a_query_would_not_use(repo):
    repo.commit({"value.json": "1"})
    repo.define({"q": READ})
    repo.query("q")
    repo.write({"value.json": "2"})
    assert "Cached:  No" in listing(repo, "-c")
    repo.git("restore", "value.json")
    repo.define({"q": "echo 5"})
    assert "Cached:  No" in listing(repo, "--cache")


def test_list_spells_out_escapes(repo):
    start_with(repo, {"run": "echo 1 # \x1b[2J", "description": "[red]x\x1b]0;title\x07"})
    shown = listing(repo)
    assert "[red]x" in shown
    assert not re.search("[\x1b\x07]", shown)


def test_list_works_before_the_first_commit(repo):
    repo.define({"q": READ})
    assert "Cached:  No" in listing(repo)


def test_an_empty_list_is_still_json(repo):
    repo.commit({"graft.yaml": "state:\n"})
    assert json.loads(listing(repo, "--json")) == []


def test_invalidate_forgets_one_query_or_all_and_counts_truly(repo):
    old, _ = two_commits(repo, other=READ)
    repo.query("q", "-c", old)
    repo.query("other")
    repo.query("q")
    repo.write({"value.json": "3"})
    repo.query("q")

    assert invalidate(repo, "q") == 3
    assert [entry.parent.name for entry in repo.entries()] == ["other"]
    assert (repo.data("q"), repo.runs("q")) == (3, 4)
    assert invalidate(repo, "--all") == 2
    assert repo.entries() == []
    assert invalidate(repo, "-a") == 0


def test_invalidate_can_keep_to_one_commit(repo):
    old, head = two_commits(repo)
    repo.git("tag", "-a", "-m", "release", "v1", old)
    repo.query("q", "-c", old)
    repo.query("q")
    assert invalidate(repo, "q", "--commit", "v1") == 1
    assert [entry.stem for entry in repo.entries()] == [head]
    assert invalidate(repo, "--all", "--commit", "v1") == 0
    assert filed_under(repo, head)


def test_invalidate_all_reaches_queries_that_are_no_longer_defined(repo):
    start_with(repo)
    repo.query("q")
    repo.define({"renamed": READ})
    assert invalidate(repo, "--all") == 1
    assert repo.entries() == []


def test_invalidate_refuses_what_it_does_not_know(repo):
    commit = start_with(repo)
    repo.query("q")
    for args in ["typo"], [".."], ["q", "--commit", "v9"]:
        assert args[-1] in repo.graft("state", "invalidate", *args, status=1).stderr
    assert filed_under(repo, commit)


def test_invalidate_gives_its_count_as_json(repo):
    repo.define({"q": "echo 1"})
    repo.commit()
    repo.query("q")
    assert json.loads(repo.graft("state", "invalidate", "q", "--json").stdout) == {"results": 1}

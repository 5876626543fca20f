"""`graft state diff`."""

import json

from tests.history.series import series


def diff(repo, *args, **options):
    return repo.graft("state", "diff", "n", *args, **options)


def changes(repo, *args):
    return [list(each.values()) for each in json.loads(diff(repo, *args, "--format=json").stdout)]


def test_each_changed_path_is_listed(repo):
    series(repo, ['{"a": 1, "same": 0, "gone": 1}', '{"a": 3, "same": 0, "new": true}'])
    assert changes(repo, "HEAD~", "HEAD") == [
        [".a", "changed", 1, 3, 2],
        [".gone", "removed", 1, None, None],
        [".new", "added", None, True, None],
    ]
    assert "| a | 1 | 3 | +2 |" in diff(repo, "HEAD~", "--format=markdown").stdout
    assert diff(repo, "HEAD~", "--jq", ".same").stdout == "No differences.\n"
    assert "selects nothing" in diff(repo, "HEAD~", "--jq", ".typo", status=1).stderr


def test_three_dots_start_at_the_merge_base(repo):
    fork, _ = series(repo, [1, 10])
    repo.git("checkout", "-qb", "side", fork)
    repo.commit({"n": "3"})
    assert changes(repo, "main...side") == [[".", "changed", 1, 3, 2]]
    assert changes(repo, "main..side") == [[".", "changed", 10, 3, -7]]
    assert "is a range" in diff(repo, "main..side", "HEAD", status=1).stderr


def test_the_side_that_fails_is_named(repo):
    broken, _ = series(repo, ["broken", 1])
    assert f"at {broken[:7]}" in diff(repo, broken, status=1).stderr
    repo.write({"n": "broken"})
    assert "in the working tree" in diff(repo, "HEAD", status=1).stderr


def test_values_that_would_look_alike_are_spelled_as_json(repo):
    series(repo, [1, '"1"'])
    assert diff(repo, "HEAD~").stdout.split()[-2:] == ["1", '"1"']

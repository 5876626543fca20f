"""A record that is made again reaches every clone."""

import time

import pytest

from graft.cache.entry import Result
from graft.query.project import open_project
from graft.sharing import importing

RECORDED = {"source": "recorded"}


def record(clone, value, commit="HEAD"):
    clone.graft("state", "record", "n", "--commit", commit, input=str(value))


def clones(team, query, *names):
    found = [team.clone(name) for name in names]
    for each in found:
        each.define({"n": query})
    return found


def test_a_later_record_replaces_a_pulled_one_and_a_local_one(team):
    first, again, bob = clones(team, RECORDED, "first", "again", "bob")
    record(first, 1)
    first.push()
    bob.pull()
    time.sleep(1)
    record(again, 2)
    again.push()
    for each in (bob, first):
        assert (each.pull()["pulled"], each.pull()["pulled"]) == (1, 0)
        assert each.data("n", "--commit", "HEAD") == 2


def test_the_copies_under_equal_inputs_are_replaced_too(team):
    query = RECORDED | {"cache": {"inputs": ["*.yaml"]}}
    ci, bob, late = clones(team, query, "ci", "bob", "late")
    for value in (1, 2, 3):
        record(ci, value, team.commits[value - 1])
        if value == 1:
            assert ci.sweep("n") == [1, 1, 1]
        ci.push()
        for _ in range(2):
            bob.pull()
            assert bob.sweep("n") == [value] * 3
        bob.push()
    late.pull()
    ci.pull()
    assert late.sweep("n") == ci.sweep("n") == [3, 3, 3]


@pytest.mark.parametrize(("pulled", "expected"), [(True, 2), (False, 1)])
def test_within_one_second_only_a_pulled_record_gives_way(team, pulled, expected):
    ann, bob = clones(team, RECORDED, "first", "bob")
    head, results = team.commits[-1], []
    for value in (1, 2):
        record(ann, value)
        (entry,) = ann.cached().values()
        results.append(Result.from_entry(entry))
    with open_project(str(bob.path)) as project:
        for result, was_pulled in zip(results, (pulled, True), strict=True):
            metadata = result.metadata._replace(timestamp="2026-01-01T00:00:00Z", pulled=was_pulled)
            importing.import_result(
                project, project.config.query("n"), Result(metadata, result.json)
            )
    assert bob.data("n", "--commit", head) == expected


def test_a_record_replaces_a_pulled_run_but_not_a_local_one(team):
    ci, ran, bob = clones(team, "echo 1", "ci", "ran", "bob")
    ran.sweep("n")
    ran.push()
    bob.pull()
    ci.pull()
    record(ci, 2)
    ci.push()
    bob.pull()
    ran.pull()
    assert (bob.sweep("n"), ran.sweep("n")) == ([1, 1, 2], [1, 1, 1])

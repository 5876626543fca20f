"""Which results leave a machine, and which are used where they arrive."""

import time

from tests.sharing.team import SIZE
from tests.support import COUNT

WHO = "env | sed -n s/^WHO=//p"  # graft cannot tell that this reads a variable


def test_a_pulled_result_answers_with_no_run(team, ann):
    ann.sweep()
    assert ann.push() == 3
    bob = team.clone()
    assert bob.pull() == {"pulled": 3, "present": 0, "unusable": 0, "malformed": 0}
    assert bob.sweep() == [1, 2, 3]
    assert bob.query("size")["metadata"]["pulled"] is True
    assert "pulled" not in ann.query("size")["metadata"]
    assert bob.runs() == 3
    assert bob.push() == 0


def test_dirty_in_place_and_expired_results_stay(team, ann):
    ann.define({"size": SIZE, "brief": {"run": SIZE, "cache": {"ttl": 1}}})
    ann.sweep("brief", "-n", "1")
    assert ann.query("size")["metadata"]["ran"] == "in-place"
    ann.write({"a.txt": "uncommitted"})
    ann.graft("state", "diff", "size", "HEAD~2")
    time.sleep(1.1)
    assert len(ann.cached()) == 4
    assert ann.push() == 1
    (note,) = team.origin.notes().values()
    assert team.commits[0] in note


def test_variables_and_paths_stay_yet_the_variable_must_match(team, ann, tmp_path):
    bob = team.clone()
    for each in (ann, bob):
        each.define({"size": {"run": SIZE, "cache": {"env": ["KEY"]}}})
    ann.sweep(env={"KEY": "s3cret"})
    assert ann.push(env={"KEY": "s3cret"}) == 3
    sent = team.origin.git("log", "-p", "--format=raw", *team.origin.refs())
    assert team.commits[0] in sent
    for private in ("s3cret", str(tmp_path), "test@example.com"):
        assert private not in sent
    assert bob.pull(env={"KEY": "other"})["unusable"] == 3
    assert bob.pull(env={"KEY": "s3cret"})["pulled"] == 3


def test_two_definitions_share_a_remote_but_no_results(team, ann):
    ann.sweep()
    ann.push()
    bob = team.clone()
    bob.define({"size": "echo 7"})
    assert (bob.pull()["unusable"], bob.cached()) == (3, {})
    assert bob.sweep() == [7, 7, 7]
    assert bob.push() == 3
    cat = team.clone("cat")
    assert cat.pull()["pulled"] == 3
    assert (cat.sweep(), cat.runs()) == ([1, 2, 3], 3)


def test_inputs_and_composed_queries(team, ann):
    bob = team.clone()
    for each in (ann, bob):
        part = {"run": SIZE, "cache": {"inputs": ["a.txt"]}}
        each.define({"both": {"compose": ["size"], "run": COUNT + "cat"}, "size": part})
    ann.sweep("both")
    assert ann.push() == bob.pull()["pulled"] == 6
    assert bob.sweep("both") == [{"size": size} for size in (1, 2, 3)]
    bob.commit({"other.txt": ""})
    assert (bob.sweep("size"), bob.runs()) == ([1, 2, 3, 3], 6)


def test_a_valid_local_result_is_never_replaced(team, ann):
    bob = team.clone()
    for each in (ann, bob):
        each.define({"who": WHO})
    bob.sweep("who", "HEAD~2..HEAD~1", env={"WHO": "1"})
    assert bob.query("who", env={"WHO": "1"})["metadata"]["ran"] == "in-place"
    before = bob.cached()
    ann.sweep("who", env={"WHO": "2"})
    ann.push()
    assert bob.pull()["pulled"] == 2
    assert before.items() <= bob.cached().items()


def test_nor_is_one_that_answers_through_its_inputs(team, ann):
    bob = team.clone()
    for each in (ann, bob):
        each.define({"who": {"run": WHO, "cache": {"inputs": ["*.yaml"]}}})
    bob.sweep("who", "-n", "1", env={"WHO": "1"})
    ann.sweep("who", env={"WHO": "2"})
    ann.push()
    assert bob.pull()["present"] == 3
    assert bob.sweep("who", "--cached") == [1, 1, 1]

"""The one function that decides whether a stored result may be used."""

import time

import pytest

from graft.cache import keys
from graft.cache.entry import IN_PLACE, WORKTREE, Metadata, Result
from graft.config import Query
from graft.errors import RepositoryError
from graft.git.status.changes import Change, ChangeKind, Content
from graft.git.status.scan import Scan
from graft.query import validity
from graft.query.subject import Subject
from graft.system import times

HEAD, OTHER = "a" * 40, "b" * 40
COMMIT = Subject(HEAD)


def key(commit=HEAD, inputs=None, edit=None, jq=".", ttl=None):
    query = Query("q", {}, jq=jq, ttl=ttl)
    changes = [Change("a.py", ChangeKind.EDITED, Content("file", edit))] if edit else []
    definition = keys.definition(query, "", None)
    return keys.Key(query, commit, definition, lambda: inputs, keys.fingerprints(changes))


def stored(key, ran=WORKTREE, expires_in=None):
    expires = None if expires_in is None else times.stamp(time.time() + expires_in)
    known = "q", key.commit, times.stamp(), "", True, False, ran, 1, key.definition.digest
    return Result(
        Metadata(*known, expires=expires, inputs=key.inputs, tree=key.tree, verified=True), b"1"
    )


def is_valid(result, key, subject):
    return validity.is_valid(None, result, key, subject)


@pytest.mark.parametrize(
    ("then", "now", "valid"),
    [
        ({}, {}, True),
        ({}, {"commit": OTHER}, False),
        ({}, {"jq": ".a"}, False),
        ({"inputs": "x"}, {"inputs": "x", "commit": OTHER}, True),
        ({"inputs": "x"}, {"inputs": "y", "commit": OTHER}, False),
        ({"inputs": "x"}, {"inputs": "x", "commit": OTHER, "jq": ".a"}, False),
        ({"edit": "1"}, {"edit": "1"}, True),
        ({"edit": "1"}, {"edit": "2"}, False),
        ({"edit": "1"}, {}, False),
        ({}, {"edit": "1"}, False),
        ({"edit": "1"}, {"edit": "1", "commit": OTHER}, False),
        ({"edit": "1", "inputs": "x"}, {"edit": "1", "inputs": "x", "commit": OTHER}, True),
    ],
)
def test_a_result_serves_only_the_same_definition_and_content(then, now, valid):
    assert is_valid(stored(key(**then)), key(**now), COMMIT) is valid


@pytest.mark.parametrize(
    ("ran", "isolated", "valid"),
    [(IN_PLACE, False, True), (IN_PLACE, True, False), (WORKTREE, True, True)],
)
def test_a_comparison_takes_only_results_from_worktrees(ran, isolated, valid):
    assert is_valid(stored(key(), ran), key(), Subject(HEAD, isolated=isolated)) is valid


@pytest.mark.parametrize(
    ("ttl", "expires_in", "valid"),
    [(600, 300, True), (600, -5, False), (600, 900, False), (600, None, False), (0, 0.9, False)],
    ids=["fresh", "expired", "clock set back", "no expiry stored", "never cached"],
)
def test_a_ttl(ttl, expires_in, valid):
    assert is_valid(stored(key(ttl=ttl), expires_in=expires_in), key(ttl=ttl), COMMIT) is valid


def test_nothing_is_valid_for_a_tree_that_could_not_be_read():
    assert is_valid(stored(key()), key(), Subject(HEAD, Scan(HEAD)))
    assert not is_valid(stored(key()), key(), Subject(HEAD, Scan(HEAD, error=RepositoryError(""))))

"""Differences between plain values, with arrays aligned by content."""

import random

import pytest

from graft.history.differences import by_content, by_position
from tests.support import seeds


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (["b", "c"], ["a", "b", "c"], [(".[0]", "added", None, "a")]),
        ([], [{"a": 1, "b": 2}], [(".[0]", "added", None, {"a": 1, "b": 2})]),
        ({"x": [1, None, 3]}, {"x": [1, 3]}, [(".x[1]", "removed", None, None)]),
        ([0, 0, 5], [0, 5, 5], [(".[1]", "changed", 0, 5)]),
        ([1], [True], [(".[0]", "changed", 1, True)]),
        ([{"a": 1, "b": 2.0}, 0], [{"b": 2, "a": 1}, 0], []),
        (
            ["a", {"n": 1, "same": 0}],
            ["new", "a", {"n": 2, "same": 0}],
            [(".[0]", "added", None, "new"), (".[2].n", "changed", 1, 2)],
        ),
    ],
)
def test_arrays_are_aligned(old, new, expected):
    assert [each[:4] for each in by_content(old, new)] == expected


@pytest.mark.parametrize(
    ("old", "new"),
    [(1, {"a b": [1]}), ({"a": 1}, {"a": {"b c": [2]}, "d": {}}), ({"a": {"b": 1}}, {"a": [1]})],
)
def test_other_values_differ_as_they_do_by_position(old, new):
    assert by_content(old, new) == by_position(old, new)


@pytest.mark.parametrize("variety", [1, 2, 10**9])
def test_one_item_inserted_among_100000_is_one_difference(variety):
    chance = random.Random(0)
    old = [chance.randrange(variety) for _ in range(100_000)]
    assert by_content(old, [*old[:7], "x", *old[7:]]) == [(".[7]", "added", None, "x", None)]


@pytest.mark.parametrize("seed", seeds(3))
def test_the_differences_turn_the_old_array_into_the_new(seed):
    chance = random.Random(seed)
    for _ in range(200):
        old, new = (chance.choices("abc", k=chance.randrange(9)) for _ in range(2))
        found = [(int(each.path[2:-1]), each) for each in by_content(old, new)]
        gone = {at for at, each in found if each.change == "removed"}
        items = [item for at, item in enumerate(old) if at not in gone]
        for at, each in found:
            if each.change != "removed":
                items[at : at + (each.change == "changed")] = [each.new]
        assert items == new

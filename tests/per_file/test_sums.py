"""Adding up the values of files, in process."""

import json
import random
from decimal import Decimal

import pytest

from graft.config import Query
from graft.errors import QueryFailed
from graft.per_file.tally import Tally, parse_value

QUERY = Query("q", {}, each="tool")


def tally_of(values, query=QUERY, group_of=None):
    tally = Tally(query, group_of)
    for path, value in values.items():
        tally.put(path, "version", parse_value(value))
    return tally


@pytest.mark.parametrize(
    ("values", "total"),
    [
        ([], b"0"),
        ([b"null", b"{}"], b"0"),
        ([b"1", b"null", b"-3"], b"-2"),
        ([b"0.1", b"0.2"], b"0.3"),
        ([b"0.5", b"1.5"], b"2"),
        ([b"1e308", b"1e308"], b"2" + b"0" * 308),
        ([b"18446744073709551616", b"1"], b"18446744073709551617"),
        ([b'{"b":1,"a":2}', b'{"c":0.5,"a":1}'], b'{"a":3,"b":1,"c":0.5}'),
        ([b"[]"], b'{"count":0,"findings":[]}'),
    ],
)
def test_values_add_up(values, total):
    assert tally_of({str(at): each for at, each in enumerate(values)}).total.to_json() == total


def test_findings_are_listed_in_the_order_of_their_paths():
    tally = tally_of({"b": b'[{"path":"b"}]', "c": b"[]", "a": b'[{"path":"a"},{"path":"a"}]'})
    assert [each["path"] for each in json.loads(tally.total.to_json())["findings"]] == [*"aab"]
    tally.put("a", "fixed", parse_value(b"[]"))
    assert tally.total.to_json(summary=True) == b'{"count":1}'


def test_no_files_give_the_querys_own_kind_of_nothing():
    patterns = Query("q", {}, match=(("old", "a"), ("new", "b")))
    assert tally_of({}, patterns).total.to_json() == b'{"old":0,"new":0}'
    findings = QUERY._replace(parse="sarif")
    assert tally_of({}, findings).total.to_json() == b'{"count":0,"findings":[]}'


@pytest.mark.parametrize("other", [b'{"a":1}', b"[]"])
def test_values_of_different_shapes_are_an_error_for_as_long_as_both_are_there(other):
    tally = tally_of({"a": b"1", "b": other})
    with pytest.raises(QueryFailed, match="do not add up"):
        tally.total.to_json()
    tally.remove("b")
    assert tally.total.to_json() == b"1"


def test_a_sum_does_not_depend_on_the_way_to_it():
    chance, tally, current = random.Random(0), Tally(QUERY, lambda path: path[0]), {}
    for _ in range(2000):
        path = f"{chance.choice('abc')}{chance.randrange(4)}"
        if chance.random() < 0.4:
            tally.remove(path)
            current.pop(path, None)
        else:
            number = chance.choice([0.1, 1e-9, 1e15, 3.3, -0.7, 2])
            current[path] = json.dumps({chance.choice("xyz"): number}).encode()
            tally.put(path, "version", parse_value(current[path]))
        tally = tally.copy()
        afresh = tally_of(current, group_of=lambda path: path[0])
        assert tally.total.to_json() == afresh.total.to_json()
        groups = [{name: it.to_json() for name, it in t.groups.items()} for t in (tally, afresh)]
        assert groups[0] == groups[1]
        values = [json.loads(each, parse_float=Decimal) for each in current.values()]
        exact = sum(each.get("x", 0) for each in values)
        assert (json.loads(tally.total.to_json()) or {}).get("x", 0) == float(exact)

"""The table of a history holds what flattening each row would give."""

import json
from itertools import pairwise

from hypothesis import example, given
from hypothesis import strategies as st

from graft.history.rows import Row
from graft.history.series import ABSENT, changed, tabulate, with_groups_alike
from graft.system import values

GAP = object()
SCALARS = st.sampled_from([0, 0.0, -0.0, False, 1, 1.0, True, None, "1", "\ud800", 2**70, 2.5])
DATA = st.recursive(
    SCALARS,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "0", "b c"]), inner)
    ),
    max_leaves=8,
)


def rows_of(series):
    for at, data in enumerate(series):
        document, error = (None, "failed") if data is GAP else (json.dumps(data).encode(), None)
        yield Row(f"{at:040}", "2026-01-01T00:00:00Z", "step", [], document, error, True)


NUMBERS = st.sampled_from([0, 0.0, -0.0, 1, 1.0, -7, 1e20, 2**70])
ARRAYS = st.lists(NUMBERS, max_size=2)
ALIKE = st.fixed_dictionaries({"a1": ARRAYS, "b,[2]": ARRAYS}) | st.dictionaries(
    st.sampled_from(["k1", "k2", 'k"1']), NUMBERS | st.booleans()
)


@given(st.lists(DATA | st.just(GAP), max_size=6) | st.lists(ALIKE))
@example([[1], []])
@example([[[1], [2]], [[], [2]]])
@example([{'k"1': 1}, {'k"2': 1}])
@example([{"a": 1, "b": 2}, {"a": 1.0, "b": 2}, {"b": 1.0, "a": 2}])
def test_the_cells_are_each_row_flattened(series):
    table = tabulate(rows_of(series), grouped=False)
    flats = [None if data is GAP else values.flatten(data) for data in series]
    paths = list(dict.fromkeys(path for flat in flats for path in flat or ()))
    assert table.names == paths
    wanted = [flat and [flat.get(path, ABSENT) for path in paths] for flat in flats]
    assert repr(table.cells) == repr(wanted)
    for old, new in pairwise(table.measured):
        assert changed(old, new) == [at for at, it in enumerate(new) if repr(it) != repr(old[at])]


def test_data_that_repeats_is_held_and_computed_with_once():
    table, asked = tabulate(rows_of([{"a": 1}, {"a": 1}, GAP, {"a": 1}, {"a": 2}]), False), []
    assert table.derived(lambda cells: asked.append(cells) or -cells[0]) == [-1, -1, None, -1, -2]
    assert asked == table.distinct == [[1], [2]]
    assert all(row.json is None for row in table.rows)


def test_data_may_be_deeper_than_python_can_recurse():
    [row] = rows_of([0])
    table = tabulate([row._replace(json=b"[" * 1000 + b"7" + b"]" * 1000)], False)
    assert (table.series[0].keys, table.cells) == ((0,) * 1000, [[7]])


def test_groups_have_paths_of_their_own():
    series = [
        {"total": {"n": 1}, "by": {"src": {"n": 1}, "total": 0}},
        {"total": {"n": 3}, "by": {"src": {"n": 1}, "total": {"n": 2}}},
    ]
    table = tabulate(rows_of(series), grouped=True)
    assert table.series == [(None, ("n",)), ("src", ("n",)), ("total", ()), ("total", ("n",))]
    assert table.cells == [[1, 1, 0, ABSENT], [3, 1, ABSENT, 2]]
    alike = with_groups_alike(table)
    assert (alike.names, alike.cells) == ([".total", ".src", ".by.total"], [[1, 1, 0], [3, 1, 2]])


def test_the_last_of_two_equal_keys_counts():
    documents = [b'{"a":1,"b":2,"a":3}', b'{"a":4,"b":5,"a":6}', b'{"a":{},"b":7,"a":8}']
    rows = [row._replace(json=each) for row, each in zip(rows_of("abc"), documents, strict=True)]
    assert tabulate(rows, False).cells == [[3, 2], [6, 5], [8, 7]]

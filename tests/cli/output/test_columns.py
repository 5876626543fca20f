"""The sparse columns of a history hold what flattening each row would give."""

import json

from hypothesis import example, given
from hypothesis import strategies as st

from graft.cli.output import sheets, tables
from graft.history.columns import ABSENT, Column, Columns
from graft.history.rows import Row
from graft.system import display, values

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
def test_replay_gives_each_row_flattened(series):
    history = Columns(rows_of(series), grouped=False)
    flats = [None if data is GAP else values.flatten(data) for data in series]
    paths = list(dict.fromkeys(path for flat in flats for path in flat or ()))
    assert history.columns == [Column(None, path) for path in paths]
    last = [repr(ABSENT)] * len(paths)
    for flat, step in zip(flats, history.replay(), strict=True):
        assert (step is None) == (flat is None)
        if step:
            now = [repr(flat.get(path, ABSENT)) for path in paths]
            assert list(map(repr, step[0])) == now
            assert step[1] == [at for at, each in enumerate(now) if each != last[at]]
            last = now
    assert list(map(repr, history.latest)) == last
    assert all(row.json is None for row in history.rows)


def test_groups_have_paths_of_their_own():
    series = [
        {"total": {"n": 1}, "by": {"src": {"n": 1}, "total": 0}},
        {"total": {"n": 3}, "by": {"src": {"n": 1}, "total": {"n": 2}}},
    ]
    history = Columns(rows_of(series), grouped=True)
    assert history.columns == [(None, ".n"), ("src", ".n"), ("total", "."), ("total", ".n")]
    assert history.latest == [3, 1, ABSENT, 2]


@given(st.lists(st.lists(SCALARS | st.integers(-9, 9), min_size=1, max_size=5), min_size=1))
def test_sheets_give_what_formatting_every_cell_would(series):
    def body(format):
        return list(format({None: sheets.sheet_of(rows_of(series), False)}, False))[-len(series) :]

    size, last = max(map(len, series)), {}
    for data, line, row in zip(series, body(sheets.csv), body(sheets.markdown), strict=True):
        blanks = [""] * (size - len(data))
        assert line.split(",")[3:-1] == [*map(display.cell, data), *blanks]
        deltas = [values.delta(last.get(at), value) for at, value in enumerate(data)]
        cells = [
            display.brief(value) + (f" ({display.signed(delta)})" if delta else "")
            for value, delta in zip(data, deltas, strict=True)
        ]
        assert row.endswith(tables.markdown_row(["step", *cells, *blanks]))
        last |= dict(enumerate(data))


def test_the_last_of_two_equal_keys_counts():
    documents = [b'{"a":1,"b":2,"a":3}', b'{"a":4,"b":5,"a":6}', b'{"a":{},"b":7,"a":8}']
    rows = [row._replace(json=each) for row, each in zip(rows_of("abc"), documents, strict=True)]
    assert [step[0][:] for step in Columns(rows, False).replay()] == [[3, 2], [6, 5], [8, 7]]

"""A history as a table, CSV and Markdown."""

import csv
import json

from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from graft.cli.output import sheets, tables, timeline
from graft.history.series import tabulate
from graft.system import display, values
from tests.history.series import history, rows, series
from tests.history.test_series import SCALARS, rows_of


def test_values_deltas_and_sparkline(repo):
    commits = series(repo, [10, 17, "broken", 12])
    lines = history(repo).stdout.splitlines()
    assert lines[2].split() == ["2026-01-02", commits[1][:7], "step", "1", "17", "+7"]
    assert "JSON" in lines[4] and lines[5].split()[-2:] == ["12", "-5"]
    assert lines[-1] == "value  ▁█·▃  10 → 12 (+2)"
    assert "| 12 (-5) |" in history(repo, "--format=markdown").stdout


def test_csv_has_a_column_for_each_path_of_any_commit(repo):
    series(repo, ['{"a": {"b": -1}}', '{"date": 2}'])
    head, *body = csv.reader(history(repo, "--format=csv").stdout.splitlines())
    assert head == ["commit", "date", "subject", "a.b", ".date", "error"]
    assert [row[3:] for row in body] == [["-1", "", ""], ["", "2", ""]]


def test_subjects_stay_text(repo):
    series(repo, [1])
    subject = '=SUM(1,"2") \x1b[31m a|b <img src=x> [l](u)'
    repo.commit(message=subject)
    assert rows(repo)[1]["subject"] == subject
    table, sheet, page = (
        history(repo, "--format", name).stdout for name in ("table", "csv", "markdown")
    )
    assert "=SUM" in table and "\x1b" not in table + sheet + page
    assert list(csv.reader(sheet.splitlines()))[2][2].startswith('\'=SUM(1,"2")')
    assert r"a\|b &lt;img src=x&gt; \[l\](u)" in page


def test_wide_data_fits_80_columns(repo):
    series(repo, [json.dumps({f"{'long' * 20}{k}": k * n for k in range(9)}) for n in (1, 1000)])
    repo.commit(message="漢字" * 60)
    for flags, trend in (([], "8 → 8000 (+7992)"), (["--jq", "length"], "value  ▁▁▁  9")):
        lines = history(repo, *flags, env={"COLUMNS": "80"}).stdout.splitlines()
        assert max(map(cell_len, lines)) <= 80
        assert any("漢字" in line for line in lines)
        assert any(trend in line for line in lines)


def test_a_cell_follows_every_change_of_its_value(repo):
    cells = ["1", "true", "1.0", None, "4", '"=x"', "4"]
    series(repo, [f'{{"a": {cell}, "b": 1}}' if cell else '{"b": 1}' for cell in cells])
    _, *body = csv.reader(history(repo, "--format=csv").stdout.splitlines())
    assert [row[3] for row in body] == ["1", "true", "1.0", "", "4", "'=x", "4"]
    _, _, *body = history(repo, "--format=markdown").stdout.splitlines()
    assert [row.split(" | ")[3] for row in body] == ["1", "true", "1", "", "4 (+3)", "=x", "4"]


def wide(**moved):
    return json.dumps({f"k{at}": 5 for at in range(500)} | moved)


def test_a_wide_table_shows_what_moved_most_and_how_to_see_the_rest(repo):
    series(repo, [wide(), wide(k7=6, k300=-95, k400=9), "broken", wide(k7=6, k300=-95, late=50)])
    lines = history(repo, env={"COLUMNS": "80"}).stdout.splitlines()
    assert lines[6] == "    k5  5  and 494 more"
    assert lines[8:11] == ["    k300  5 → -95 (-100)", "    k400  5 → 9 (+4)", "    k7  5 → 6 (+1)"]
    assert lines[-9:] == [
        "    late  50",
        "    k400  9 → 5 (-4)",
        "",
        "k300  █▁·▁  5 → -95 (-100)",
        "late  ···▁  new: 50",
        "k7    ▁█·█  5 → 6 (+1)",
        "k400  ▁█·▁  5 (between 5 and 9)",
        "and 497 more numbers",
        "See every value with --format csv, or pick some with --jq.",
    ]


def test_a_long_wide_table_lists_one_change_for_each_commit(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    results = [{f"k{at}": at * step for at in range(100)} for step in range(100)]
    lines, trends, left_out, _ = timeline.timeline_of(tabulate(rows_of(results), False), None, 20)
    lines = list(lines)
    assert len(lines) == 200 and lines[3] == "    k99  0 → 99 (+99)  and 98 more"
    assert [trend.name for trend in trends] == [f".k{at}" for at in range(99, 79, -1)]
    assert left_out == "80 more numbers"


def test_an_item_inserted_into_a_large_array_is_one_change():
    items = list(range(2000))
    results = [items, [-5, *items], [-9, *items]]
    lines = list(timeline.timeline_of(tabulate(rows_of(results), False), None, 20).lines)
    assert lines[-3::2] == ["    [0]  -5", "    [0]  -5 → -9 (-4)"]


@given(st.lists(st.lists(SCALARS | st.integers(-9, 9), min_size=1, max_size=5), min_size=1))
def test_sheets_give_what_formatting_every_cell_would(results):
    def body(format):
        return list(format({None: sheets.sheet_of(rows_of(results), False)}, False))[
            -len(results) :
        ]

    size, last = max(map(len, results)), {}
    for data, line, row in zip(results, body(sheets.csv), body(sheets.markdown), strict=True):
        blanks = [""] * (size - len(data))
        assert line.split(",")[3:-1] == [*map(display.cell, data), *blanks]
        deltas = [values.delta(last.get(at), value) for at, value in enumerate(data)]
        cells = [
            display.brief(value) + (f" ({display.signed(delta)})" if delta else "")
            for value, delta in zip(data, deltas, strict=True)
        ]
        assert row.endswith(tables.markdown_row(["step", *cells, *blanks]))
        last |= dict(enumerate(data))

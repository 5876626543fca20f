"""A history as a table, CSV and Markdown."""

import csv
import json

from rich.cells import cell_len

from tests.history.series import history, rows, series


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

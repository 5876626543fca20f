"""Format histories as CSV or Markdown: a row for each commit and a column for each value.

There may be millions of cells, so only those that change are formatted.
"""

import functools
import operator
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from graft.cli.output import tables
from graft.cli.output.group_columns import GroupColumns
from graft.history.columns import ABSENT, Columns, Step
from graft.history.rows import Row, reason
from graft.history.series import label
from graft.system import display, jsonio, values
from graft.system.text import printable


class Sheet(NamedTuple):
    """One history. `names` are jq paths, or the names of groups' columns."""

    names: list[str]
    rows: Iterable[tuple[Row, Step]]
    grouped: bool = False
    streams: bool = False  # whether the sweep runs as `rows` are taken

    def finished(self) -> "Sheet":
        """Return the sheet once its sweep has ended."""
        return Sheet(self.names, list(self.rows)) if self.streams else self


def sheet_of(rows: Iterator[Row], grouped: bool) -> Sheet | None:
    """Return the history's sheet, or None if it has no rows.

    Single values are passed on as they arrive. Other data waits for the last commit, which may
    add a column.
    """
    seen = []
    for row in rows:
        seen.append(row)
        if row.json not in (None, b"null"):
            break
    if not seen:
        return None
    rows = chain(seen, rows)
    if grouped:
        groups = GroupColumns(rows)
        return Sheet(groups.names, zip(groups.rows, groups.replay(), strict=True), grouped)
    if not (seen[-1].json or b"").startswith((b"{", b"[")):
        single = ((row, ([row.data], [0]) if row.json else None) for row in rows)
        return Sheet(["."], single, streams=True)
    history = Columns(rows, grouped)
    paths = [column.path for column in history.columns]
    return Sheet(paths, zip(history.rows, history.replay(), strict=True))


# Sheets by the name of their repository, or one by None for a history outside a workspace.
Sheets = dict[str | None, Sheet]


def csv(sheets: Sheets, tags: bool) -> Iterator[str]:
    names = _names(sheets)
    fixed = [*["repository"] * (None not in sheets), "commit", "date", "subject", *["tags"] * tags]
    yield tables.csv_row([*fixed, *tables.headings(names, [*fixed, "error"]), "error"])
    gap = [""] * len(names)
    for repository, sheet in sheets.items():
        first = [] if repository is None else [repository]
        cells, joined = [""] * len(names), ""
        for row, step in _rows_under(names, sheet):
            if step and step[1]:
                _update_csv(cells, *step, '""' if sheet.grouped else "")
                joined = ",".join(cells)
            start = [*first, row.commit, row.date, row.subject, *[" ".join(row.tags)] * tags]
            error = tables.csv_row([row.error]) if row.error else ""
            yield ",".join([tables.csv_row(start), *([joined] if step else gap), error])


def _update_csv(cells: list[str], current: list[Any], changed: list[int], empty: str) -> None:
    """Format the cells that changed. `empty` is how the empty string is written."""
    fractions = []
    for at in changed:
        if type(value := current[at]) is int:
            cells[at] = f"{value}"
        elif type(value) is float:
            fractions.append(at)
        elif value is ABSENT:
            cells[at] = ""
        else:
            cells[at] = empty if value == "" else tables.csv_row([value])
    if fractions:
        texts = display.cell([current[at] for at in fractions])[1:-1].split(",")
        for at, text in zip(fractions, texts, strict=True):
            cells[at] = text


def markdown(sheets: Sheets, tags: bool) -> Iterator[str]:
    names = _names(sheets) or ["."]
    fixed = [*["repository"] * (None not in sheets), "date", "tag" if tags else "commit", "subject"]
    head = [*fixed, *map(tables.heading, names)]
    yield from tables.markdown(head, [], right=range(len(fixed), len(head)))
    for repository, sheet in sheets.items():
        first = [] if repository is None else [printable(repository)]
        cells = _MarkdownCells(len(names))
        for row, step in _rows_under(names, sheet):
            start = [*first, row.date[:10], label(row), printable(row.subject)]
            if step:
                yield f"{tables.markdown_row(start)} {cells.joined(*step)} |"
            else:
                why = printable(reason(row) or "unmeasured")
                yield tables.markdown_row([*start, why]) + "  |" * (len(names) - 1)


class _MarkdownCells:
    """Formats the values of one row after another, each with its delta if it has one."""

    def __init__(self, size: int) -> None:
        self._last: list[Any] = [None] * size  # the last value that was not absent
        self._texts: list[str] = []  # of the last row, without deltas; empty if not known
        self._not_integers = set(range(size))  # the cells of the last row that held no integer

    def joined(self, current: list[Any], changed: list[int]) -> str:
        if len(changed) > len(current) // 2:
            self._texts = []
            return self._all_at_once(current, changed)
        self._texts = texts = self._texts or list(map(_markdown_text, current))
        cells = texts[:]
        for at in changed:
            texts[at] = _markdown_text(current[at])
            cells[at] = texts[at] + self._delta(at, current[at])
        return " | ".join(cells)

    def _delta(self, at: int, new: Any) -> str:
        """Return a cell's delta, and remember its value."""
        if type(new) is int:
            self._not_integers.discard(at)
        else:
            self._not_integers.add(at)
        if new is ABSENT:
            return ""
        old, self._last[at] = self._last[at], new
        return _in_brackets(values.delta(old, new))

    def _all_at_once(self, current: list[Any], changed: list[int]) -> str:
        """Let the JSON writer format the integers, which is several times quicker.

        It writes `[12," (+",-3,") | ",…]`, and deleting the punctuation leaves the row.
        """
        self._not_integers.update([at for at in changed if type(current[at]) is not int])
        others = sorted(self._not_integers)
        texts = tuple(_markdown_text(current[at]) + self._delta(at, current[at]) for at in others)
        new, old = current[:], self._last[:]
        for at in others:
            new[at] = old[at] = 0
        parts: list[Any] = [None, " (+", None, ") | "] * len(new)
        parts[::4], parts[2::4] = new, map(operator.sub, new, old)
        for at in others:
            parts[4 * at], new[at] = "%s", self._last[at]
        self._last = new
        row = jsonio.dumps(parts).translate(None, b'[,"]').replace(b"+-", b"-")
        return row.replace(b" (+0)", b"").decode().removesuffix(" | ") % texts


def _markdown_text(value: Any) -> str:
    if type(value) in (int, float):
        return display.brief(value)
    return "" if value is ABSENT else tables.markdown_text(display.brief(value))


@functools.lru_cache(maxsize=4096)
def _in_brackets(delta: values.Number | None) -> str:
    return f" ({display.signed(delta)})" if delta else ""


def _names(sheets: Sheets) -> list[str]:
    if None in sheets:
        return sheets[None].names
    return list(dict.fromkeys(name for sheet in sheets.values() for name in sheet.names))


def _rows_under(names: list[str], sheet: Sheet) -> Iterator[tuple[Row, Step]]:
    """Yield a sheet's rows with its values moved to their places among `names`."""
    if sheet.names == names:
        yield from sheet.rows
        return
    place_of = {name: at for at, name in enumerate(names)}
    places, current = [place_of[name] for name in sheet.names], [ABSENT] * len(names)
    for row, step in sheet.rows:
        if step:
            for at in step[1]:
                current[places[at]] = step[0][at]
        yield row, step and (current, [places[at] for at in step[1]])

"""Format histories as CSV or Markdown: a row for each commit and a column for each value.

There may be millions of cells, so only those that change are formatted.
"""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from graft.cli.output import tables, timeline
from graft.cli.output.columns import ABSENT, Columns, Step
from graft.cli.output.group_columns import GroupColumns
from graft.history.rows import Row, reason
from graft.system import jsonio, values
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
        arrange, cells = _arranger(sheet.names, names), [""] * len(sheet.names)
        first, joined = [] if repository is None else [repository], ""
        for row, step in sheet.rows:
            if step and step[1]:
                _update_csv(cells, *step, '""' if sheet.grouped else "")
                joined = ",".join(arrange(cells))
            start = [*first, row.commit, row.date, row.subject, *[" ".join(row.tags)] * tags]
            error = tables.csv_row([row.error]) if row.error else ""
            yield ",".join([tables.csv_row(start), *([joined] if step else gap), error])


def _update_csv(cells: list[str], current: list[Any], changed: list[int], empty: str) -> None:
    """Format the cells that changed. `empty` is how the empty string is written."""
    for at in changed:
        if type(value := current[at]) is int:
            cells[at] = f"{value}"
        elif value is ABSENT:
            cells[at] = ""
        elif isinstance(value, str | list | dict):
            cells[at] = empty if value == "" else tables.csv_row([value])
        else:
            cells[at] = jsonio.dumps(value).decode()


def markdown(sheets: Sheets, tags: bool) -> Iterator[str]:
    names = _names(sheets) or ["."]
    fixed = [*["repository"] * (None not in sheets), "date", "tag" if tags else "commit", "subject"]
    head = [*fixed, *map(tables.heading, names)]
    yield from tables.markdown(head, [], right=range(len(fixed), len(head)))
    for repository, sheet in sheets.items():
        arrange, cells = _arranger(sheet.names, names), _MarkdownCells(len(sheet.names))
        first = [] if repository is None else [printable(repository)]
        for row, step in sheet.rows:
            start = [*first, row.date[:10], timeline.label(row), printable(row.subject)]
            if step:
                yield f"{tables.markdown_row(start)} {' | '.join(arrange(cells.at(*step)))} |"
            else:
                why = printable(reason(row) or "unmeasured")
                yield tables.markdown_row([*start, why]) + "  |" * (len(names) - 1)


class _MarkdownCells:
    """Formats the values of one row after another, each with its change if it has one."""

    def __init__(self, size: int) -> None:
        self._last: list[Any] = [None] * size  # the last value that was not absent
        self._plain = [""] * size

    def at(self, current: list[Any], changed: list[int]) -> list[str]:
        last, plain = self._last, self._plain
        cells = plain[:]
        for at in changed:
            new, old = current[at], last[at]
            if type(new) is int and type(old) is int:
                plain[at] = text = f"{new}"
                cells[at] = text + _in_brackets(new - old)
            elif new is ABSENT:
                cells[at] = plain[at] = ""
                continue
            else:
                text = tables.brief(new)
                plain[at] = text = text if type(new) is float else tables.markdown_text(text)
                cells[at] = text + _in_brackets(values.delta(old, new))
            last[at] = new
        return cells


@functools.lru_cache(maxsize=4096)
def _in_brackets(delta: values.Number | None) -> str:
    return f" ({tables.signed(delta)})" if delta else ""


def _names(sheets: Sheets) -> list[str]:
    return list(dict.fromkeys(name for sheet in sheets.values() for name in sheet.names))


def _arranger(own: list[str], names: list[str]) -> Callable[[list[str]], Sequence[str]]:
    """Return a function that puts one sheet's cells under the columns of all the sheets."""
    if own == names:
        return lambda cells: cells
    position = {name: at for at, name in enumerate(own)}
    positions = list(map(position.get, names))
    return lambda cells: ["" if at is None else cells[at] for at in positions]

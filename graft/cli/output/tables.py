"""Format rows as a terminal table, CSV, Markdown or JSON, escaping what the cells hold."""

import csv
import heapq
import io
import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from graft.cli.output.terminal import styled
from graft.system import jsonio
from graft.system.display import cell, fit, fit_end, width
from graft.system.text import printable

_GAP = "  "
_MARKDOWN = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
_HTML = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@&#8203;"})
_FORMULA = ("=", "+", "-", "@")


def heading(path: str) -> str:
    return printable(path.removeprefix(".")) or "value"


def headings(paths: Iterable[str], taken: Collection[str]) -> list[str]:
    """Return column names for paths. One that would clash with `taken` keeps its leading dot."""
    return [printable(path) if heading(path) in taken else heading(path) for path in paths]


def screen_width() -> int:
    """Return the width to fit. Output to a pipe is hardly limited, unless COLUMNS is set."""
    if os.isatty(1) or "COLUMNS" in os.environ:
        return max(shutil.get_terminal_size().columns, 40)
    return 1000


def fit_path(path: str, size: int) -> str:
    return fit_end(heading(path), size)


def widths(rows: Iterable[Sequence[str]]) -> list[int]:
    return [max(map(width, set(column))) for column in zip(*rows, strict=True)]


def table(
    head: Sequence[str],
    rows: Sequence[Sequence[str]],
    right: Collection[int] = (),
    whole: Collection[int] = (),
    paths: Collection[int] = (),
) -> list[str]:
    """Fit a table to the screen by cutting its widest columns, but not `right` or `whole` ones.

    The cells of `paths` lose their start instead of their end.
    """
    sizes = widths([head, *rows])
    room = screen_width() - len(_GAP) * (len(sizes) - 1)
    right, excess = set(right), sum(sizes) - room
    flexible = sorted((-sizes[at], at) for at in set(range(len(sizes))) - right - set(whole))
    while flexible and excess > 0 and sizes[widest := flexible[0][1]] > 10:
        cut = max(1, min(excess, sizes[widest] // 8))
        sizes[widest] -= cut
        excess -= cut
        heapq.heapreplace(flexible, (-sizes[widest], widest))
    columns = []
    for at, (size, column) in enumerate(zip(sizes, zip(head, *rows, strict=True), strict=True)):
        pad = str.rjust if at in right else str.ljust
        padded = {}
        for text in set(column):
            shown = (fit_end if at in paths else fit)(text, size)
            padded[text] = pad(shown, size + len(shown) - width(shown))
        columns.append(map(padded.__getitem__, column))
    first, *rest = (_GAP.join(row).rstrip() for row in zip(*columns, strict=True))
    return [styled(first, "bold"), *rest]


def markdown(
    head: Sequence[str], rows: Iterable[Sequence[str]], right: Collection[int] = ()
) -> Iterator[str]:
    yield markdown_row(head)
    yield "|" + "|".join(" ---: " if at in right else " --- " for at in range(len(head))) + "|"
    yield from map(markdown_row, rows)


def markdown_row(row: Sequence[str]) -> str:
    return f"| {' | '.join(map(markdown_text, row))} |"


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text).translate(_HTML)


def csv_row(row: Iterable[Any]) -> str:
    """Format values as a CSV line. Text that a spreadsheet would run as a formula gets a `'`."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="").writerow(
        "'" + cell(value)
        if isinstance(value, str) and value.lstrip().startswith(_FORMULA)
        else cell(value)
        for value in row
    )
    return buffer.getvalue()


def json_rows(rows: Iterable[dict[str, Any]], format: str) -> Iterator[bytes]:
    """Yield `jsonl`, or a `json` array with one row on each line, as the rows arrive."""
    if format == "jsonl":
        yield from (jsonio.dumps(row) + b"\n" for row in rows)
        return
    opening = b"[\n  "
    for row in rows:
        yield opening + jsonio.dumps(row)
        opening = b",\n  "
    yield b"[]\n" if opening.startswith(b"[") else b"\n]\n"

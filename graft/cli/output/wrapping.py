"""Lay out long names and sentences on a narrow screen, so that no name is cut."""

import os
import textwrap
from collections.abc import Collection, Sequence

from graft.cli.output import tables, terminal
from graft.system import display

_READABLE = 24  # the fewest columns in which the start of a sentence says something


def wrap(line: str, margin: int | None = None, limit: int | None = None) -> list[str]:
    """Break a line to fit the screen, into at most `limit` lines, the later ones at `margin`."""
    screen = tables.screen_width()
    if display.width(line) <= screen:
        return [line]
    indent = len(line) - len(line.lstrip())
    start = " " * min(indent + 2 if margin is None else margin, screen // 2)
    shown = line[: limit and (limit + 1) * screen]
    for size in range(screen, len(start), -1):  # textwrap counts a wide character as one column
        lines = textwrap.wrap(shown, size, subsequent_indent=start, break_on_hyphens=False)
        if all(display.width(each) <= screen for each in lines):
            break
    if limit and len(lines) > limit:
        lines[limit - 1 :] = [display.fit(f"{lines[limit - 1]} {lines[limit].strip()}…", screen)]
    return lines


def short_path(path: str, share: float = 0.5) -> str:
    """Return a path that takes more than that share of the screen as a relative one, if shorter."""
    if not os.path.isabs(path) or len(path) <= tables.screen_width() * share:
        return path
    return min(path, os.path.relpath(path), key=len)


def listing(head: Sequence[str], rows: Sequence[Sequence[str]], prose: int) -> list[str]:
    """Return a table in which only the column `prose` is cut, or else put that below each row."""
    sizes = tables.widths([head, *rows])
    sizes[prose] = min(sizes[prose], _READABLE)
    others = [at for at in range(len(head)) if at != prose]
    if fits(sizes):
        return tables.table(head, rows, whole=others)
    kept = [[row[at] for at in others] for row in (head, *rows)]
    return stacked(kept[0], kept[1:], [row[prose] for row in rows])


def fits(sizes: Sequence[int]) -> bool:
    return sum(sizes) + 2 * (len(sizes) - 1) <= tables.screen_width()


def stacked(
    head: Sequence[str],
    rows: Sequence[Sequence[str]],
    below: Sequence[str],
    right: Collection[str] = (),
) -> list[str]:
    """Return a table with a text below each row. A long first cell is let out of its column."""
    used = [at for at in range(1, len(head)) if any(row[at] for row in rows)]
    sizes = tables.widths([head, *rows])
    room = tables.screen_width() - sum(min(sizes[at], _READABLE // 2) + 2 for at in used)
    cells = [
        [row[0] if display.width(row[0]) <= room else "", *(row[at] for at in used)] for row in rows
    ]
    titles = [head[0], *(head[at] for at in used)]
    aligned = [at for at, title in enumerate(titles) if title in right]
    lines = (table := tables.table(titles, cells, aligned, whole=(0,)))[:1]
    for row, shown, line, text in zip(rows, cells, table[1:], below, strict=True):
        unaligned = "  ".join(filter(None, row))
        if shown[0] == row[0]:
            lines.append(line)
        elif not right and fits([display.width(unaligned)]):  # a number needs its heading above it
            lines.append(unaligned)
        else:
            lines += [*wrap(row[0]), line]
        lines += (terminal.styled(each, "dim") for each in wrap(f"  {text}", 2, 2) if text)
    return lines

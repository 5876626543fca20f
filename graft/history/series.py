"""Hold a history as a table of series."""

from graft.history.rows import Row
from graft.system.text import printable


def label(row: Row) -> str:
    return printable(", ".join(row.tags)) or row.commit[:7]

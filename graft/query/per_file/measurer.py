"""What the two ways of measuring files, `counting.py` and `each.py`, have in common."""

from collections.abc import Sequence
from typing import Protocol

from graft.errors import GraftError
from graft.query.per_file.versions import File

Batch = list[File]

# A file's value is compact JSON: a number, an object of numbers, a sorted array of findings, or
# null if it counts as nothing. An error takes its place if the file could not be measured.
Values = list[tuple[File, bytes | GraftError]]


class Measurer(Protocol):
    """Each thread needs its own."""

    def batches(self, files: Sequence[File]) -> list[Batch]:
        """Divide files, which come oldest first, into batches in the order to measure them."""

    def measure(self, batch: Batch) -> Values:
        """Return the value of every file of a batch. An error that is raised ends the sweep."""

    def close(self) -> None: ...

"""Measure files for `count` and `match`, from their committed bytes and as `git grep -Ic` does."""

from collections.abc import Sequence

from graft.config import Query
from graft.errors import RepositoryError
from graft.git.repository import Repository
from graft.git.trees.objects import Objects
from graft.query.per_file.matching import Matcher
from graft.query.per_file.measurer import Batch, Values
from graft.query.per_file.versions import BINARY, TEXT, File
from graft.system import jsonio

_BATCH = 1500
_SNIFFED = 8000  # git takes a file for binary if there is a NUL within this many bytes


class Counter:
    def __init__(self, repository: Repository, query: Query) -> None:
        self._objects, self._counted = Objects(repository), query.counted
        self._matcher = Matcher(query)

    def batches(self, files: Sequence[File]) -> list[Batch]:
        # A pack stores a file's older versions as changes to its newer ones.
        ordered = sorted(files, key=lambda file: file.path)[::-1]
        return [ordered[start : start + _BATCH] for start in range(0, len(ordered), _BATCH)]

    def measure(self, batch: Batch) -> Values:
        values: Values = []
        for file in batch:
            try:
                values.append((file, self._value(file)))
            except RepositoryError as error:
                values.append((file, RepositoryError(f"{file.path}: {error.cause}", error.remedy)))
        return values

    def close(self) -> None:
        pass

    def _value(self, file: File) -> bytes:
        if self._counted == "files":
            return b"1"
        if self._counted == "bytes":
            return b"%d" % self._objects.size(file.blob)
        declared = file.version[40:]
        text = b"" if declared == BINARY else self._objects.read(file.blob)
        if declared != TEXT and text.find(b"\0", 0, _SNIFFED) >= 0:
            text = b""
        if self._counted == "lines":
            return b"%d" % (text.count(b"\n") + (text[-1:] not in b"\n"))
        counts = self._matcher.count(text)
        return b"%d" % counts[None] if None in counts else jsonio.dumps(counts)

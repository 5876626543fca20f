"""Measure files for `count` and `match`, from their committed bytes and as `git grep -Ic` does."""

import re
from collections.abc import Callable, Sequence

from graft.config import Query
from graft.errors import ConfigError, RepositoryError
from graft.git.objects import Objects
from graft.git.repository import Repository
from graft.query.per_file.measurer import Batch, Values
from graft.query.per_file.versions import BINARY, TEXT, File
from graft.system import jsonio

_BATCH = 500
_SNIFFED = 8000  # git takes a file for binary if there is a NUL within this many bytes


class Counter:
    def __init__(self, repository: Repository, query: Query) -> None:
        self._objects, self._counted = Objects(repository), query.counted
        self._patterns = compile_patterns(query)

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
        counts = {name: count(text) for name, count in self._patterns.items()}
        return b"%d" % counts[None] if None in counts else jsonio.dumps(counts)


def compile_patterns(query: Query) -> dict[str | None, Callable[[bytes], int]]:
    """Return a function that counts matching lines for each pattern of `match`, by its name."""
    return {name: _line_counter(pattern, query.lines["match"]) for name, pattern in query.match}


def _line_counter(pattern: str, where: str) -> Callable[[bytes], int]:
    import re2

    options = re2.Options()
    options.log_errors, options.never_capture, options.never_nl = False, True, True
    try:
        re2.compile(pattern.encode(), options)
        search = re2.compile(b"(?m)" + pattern.encode(), options).search
    except re2.error as error:
        raise ConfigError(
            f"{where}: bad pattern '{pattern}': {error.args[0].decode(errors='replace')}",
            "Patterns are RE2's, which have no look-around and no back-references.",
        ) from None

    def line_by_line(text: bytes) -> int:
        lines = text.removesuffix(b"\n").split(b"\n") if text else []
        return sum(search(line) is not None for line in lines)

    def in_one_pass(text: bytes) -> int:
        count = start = 0
        end = len(text) - text.endswith(b"\n")
        while start < len(text) and (match := search(text, start)) and match.start() <= end:
            count += 1
            start = text.find(b"\n", match.start()) + 1 or len(text)
        return count

    sees_whole_text = re.search(r"\\[AzC]|\(\?[a-zA-Z]*-[a-zA-Z]*m", pattern)
    return line_by_line if sees_whole_text else in_one_pass

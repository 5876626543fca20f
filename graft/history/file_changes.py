"""List the files whose values differ between two subjects of a per-file query."""

from collections.abc import Iterator
from typing import NamedTuple

from graft.git.patch import Patch
from graft.history.differences import Difference
from graft.per_file.tally import Exact, Findings, Value
from graft.system import values
from graft.system.values import Number


class FileChange(NamedTuple):
    file: str
    old_file: str | None  # if it was renamed
    difference: Difference  # its path lies within the file's value; a side that lacks it counts 0


def between(old: dict[str, Value], new: dict[str, Value], patch: Patch) -> list[FileChange]:
    """Return the changes, largest first. A renamed file is compared with what it was."""
    gone, added = old.keys() - new.keys(), new.keys() - old.keys()
    origins = patch.origins if gone and added else {}
    renamed = {path: origin for path in added if (origin := origins.get(path)) and origin in gone}
    found: list[FileChange] = []
    for path in sorted(new.keys() | (gone - set(renamed.values()))):
        before, after = old.get(renamed.get(path, path)), new.get(path)
        if before != after:
            found += (FileChange(path, renamed.get(path), it) for it in _differences(before, after))
    return sorted(found, key=lambda change: -abs(change.difference.delta or 0))


def _differences(old: Value | None, new: Value | None) -> Iterator[Difference]:
    change = "added" if old is None else "removed" if new is None else "changed"
    before, after = _numbers(old), _numbers(new)
    for key in before | after:
        was, now = before.get(key, 0), after.get(key, 0)
        if was != now:
            yield Difference(
                values.path_of([] if key is None else [key]),
                change,
                None if old is None else _plain(was),
                None if new is None else _plain(now),
                _plain(now - was),
            )


def _numbers(value: Value | None) -> dict[str | None, Exact]:
    return {"count": value.number} if isinstance(value, Findings) else value or {}


def _plain(number: Exact) -> Number:
    return float(number) if number.denominator > 1 and -(2**53) < number < 2**53 else round(number)

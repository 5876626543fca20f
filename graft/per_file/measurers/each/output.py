"""Split what a command reported about a batch into the value of each file."""

import itertools
import json
import operator
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any
from urllib.parse import unquote

from graft.cache import checkout_path
from graft.config import Query
from graft.config.model import FINDINGS_FORMATS
from graft.errors import QueryFailed
from graft.parsers import findings, kinds
from graft.parsers.paths import PathResolver
from graft.per_file.measurers.each.batching import lossy
from graft.system import jsonio

_UNKNOWN = "\0"  # before a path that names no file, so that it cannot pass for one
_SHAPES = (
    'It must print findings, or an object from path to value, such as {"a.py": 3} or '
    '{"a.py": {"functions": 4, "typed": 3}}.'
)
_NAME_FILES = "It must name files as it was given them, or by their absolute paths."


class _Present:
    def __init__(self, paths: Collection[str]) -> None:
        self._paths = paths

    def has(self, path: str) -> bool:
        return path in self._paths

    def paths(self) -> Collection[str]:
        return self._paths

    def read(self, path: str) -> bytes | None:
        return None


class BatchPaths(PathResolver):
    """Resolves a path from the command's directory, or an absolute one, and never guesses.

    `present` are the files below `root`. Messages lose `root` and the user's own `checkouts`.
    """

    def __init__(
        self, present: Collection[str], root: str, prefix: str, checkouts: Iterable[str]
    ) -> None:
        super().__init__(_Present(present), prefix, [root, *checkouts])
        self.root = root
        self._by_lossy_name = {lossy(path): path for path in present if not path.isascii()}

    def resolve_all(self, written: Iterable[str]) -> dict[str, str]:
        return {name: self.resolve(name) for name in written}

    def resolve(self, written: str) -> str:
        """Return the path from the root or, if there is no such file, `written` after _UNKNOWN."""
        name = written
        if url := re.match("file:(//[^/]*)?(?=/)", written):
            name = unquote(written[url.end() :], errors="surrogateescape")
        absolute = os.path.normpath(os.path.join(self.root, self.directory, name))
        if self.tree.has(path := absolute.removeprefix(f"{self.root}/")):
            return path
        return self._by_lossy_name.get(lossy(path), _UNKNOWN + self.without_roots(written))


def split(query: Query, data: bytes, batch: Collection[str], paths: BatchPaths) -> dict[str, bytes]:
    """Return the value of each path of the batch. What is said of other files there is dropped."""
    if query.parse in FINDINGS_FORMATS:
        return _findings(query, data, batch, paths)
    try:
        printed = json.loads(data, object_pairs_hook=_without_repeats)
        if not isinstance(printed, dict):
            raise ValueError("something other than an object")
        if isinstance(printed.get("findings"), list):
            return _findings(query, findings.result([_rows(printed)], paths), batch, paths)
        named = [(paths.resolve(name), value) for name, value in printed.items()]
        values = _without_repeats([pair for pair in named if not pair[0].startswith(_UNKNOWN)])
        found = {path: _numbers(path, values.get(path)) for path in batch}
    except (ValueError, RecursionError) as error:
        raise QueryFailed(f"query '{query.name}' printed {error}", _SHAPES) from None
    # An unknown name may be a file's, misspelled, unless every file has its own value.
    if len(values) < len(named) and not all(map(values.__contains__, batch)):
        stray = next(path for path, _ in named if path not in values).removeprefix(_UNKNOWN)
        cause = f"query '{query.name}' printed a value for '{stray}', which it was not given"
        raise QueryFailed(cause, _NAME_FILES)
    return found


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"two values for '{key}'")
        found[key] = value
    return found


def _numbers(path: str, value: Any) -> bytes:
    """Return a file's value as JSON. Fractions are doubles, which keeps their exact sum small."""
    if isinstance(value, dict):
        value = {key: value[key] for key in sorted(value) if value[key] is not None}
    for number in value.values() if isinstance(value, dict) else [0 if value is None else value]:
        if type(number) not in (int, float):
            raise ValueError(f"a value for '{path}' that is no number and no object of numbers")
        if not abs(number) < 1e300:
            raise ValueError(f"a number for '{path}' that is too large")
    return jsonio.dumps(value)


def _rows(printed: dict[str, Any]) -> findings.ByPath:
    if problem := kinds.mismatch(kinds.Kind.FINDINGS, printed):
        raise ValueError(f"findings of the wrong shape: {problem}")
    rows: findings.ByPath = defaultdict(list)
    for path, line, column, rule, level, message in kinds.findings_in(printed):
        place = line or -1, -1 if column is None else column
        rows[path or ""].append((*place, rule or "", level or "", message or ""))
    return rows


def _findings(
    query: Query, data: bytes, batch: Collection[str], paths: BatchPaths
) -> dict[str, bytes]:
    values = dict.fromkeys(batch, b"[]")
    listed = jsonio.loads(checkout_path.move(data, [paths.root], "."))["findings"]
    for path, group in itertools.groupby(listed, operator.itemgetter("path")):
        if path in values:
            values[path] = jsonio.dumps(list(group))
        elif path is None:
            raise QueryFailed(
                f"query '{query.name}' printed a finding without a path",
                "With `each`, every finding belongs to a file. Switch that rule off, or use `run`.",
            )
        elif path.startswith(_UNKNOWN):
            cause = (
                f"query '{query.name}' printed a finding in '{path[1:]}', which it was not given"
            )
            raise QueryFailed(cause, _NAME_FILES)
    return values

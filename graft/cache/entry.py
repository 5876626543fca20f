"""A query's answer, and its bytes as a cache entry."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator
from typing import Any

from graft.system import jsonio

FORMAT = 1
IN_PLACE, WORKTREE = "in-place", "worktree"
MAX_OUTPUT = 256 << 20

_OPENING, _MIDDLE = b'{"metadata":', b',"data":'
_REQUIRED = ("query_name", "commit_hash", "timestamp", "definition", "ran", "checksum")


class UnknownFormat(ValueError):
    """An entry that a later release may have written."""


class Result:
    """`data` is parsed on demand from `json`, which has the command's own numbers."""

    __slots__ = ("cached", "json", "metadata")

    def __init__(self, metadata: dict[str, Any], json: bytes, cached: bool = False) -> None:
        self.metadata, self.json, self.cached = metadata, json, cached

    def __repr__(self) -> str:
        name, commit = self.metadata["query_name"], self.metadata["commit_hash"]
        return f"<Result of {name!r} at {commit[:7]}, cached={self.cached}>"

    @property
    def data(self) -> Any:
        return jsonio.loads(self.json)

    def envelope(self, pretty: bool = False) -> Iterator[bytes]:
        """Metadata and data as one JSON document, a piece at a time."""
        metadata = jsonio.dumps(self.metadata)
        if not pretty:
            yield from (_OPENING + metadata + _MIDDLE, self.json, b"}")
            return
        yield b'{\n  "metadata": ' + b"".join(jsonio.indented(metadata, 1)) + b',\n  "data": '
        yield from jsonio.indented(self.json, 1)
        yield b"\n}"

    @classmethod
    def read(cls, entry: bytes) -> Result:
        """Check an entry without parsing its data. Raises ValueError if it is damaged."""
        if not (entry.startswith(_OPENING + b'{"') and entry.endswith(b"}\n")):
            entry = jsonio.compact(entry) + b"\n"  # someone has reformatted it
        middle = entry.index(_MIDDLE)
        metadata = jsonio.loads_plain(entry[len(_OPENING) : middle])
        if not isinstance(metadata, dict):
            raise ValueError("it has no metadata")
        if metadata.get("format") != FORMAT:
            raise UnknownFormat("its format is unknown to this release of graft")
        for field in _REQUIRED:
            if not isinstance(metadata.get(field), str):
                raise ValueError(f"it has no {field}")
        data = entry[middle + len(_MIDDLE) : -2]
        if metadata["checksum"] != checksum(data):
            raise ValueError("its data does not match its checksum")
        return cls(metadata, data, cached=True)


def checksum(data: bytes) -> str:
    return f"{zlib.crc32(data):08x}"


def metadata_in(path: str) -> dict[str, Any]:
    """An entry's metadata, unchecked and without reading its data; empty if it is damaged."""
    try:
        with open(
            path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)
        ) as file:
            head = file.read(4096)
            if not head.startswith(_OPENING + b'{"') or _MIDDLE not in head:
                return Result.read(head + file.read()).metadata
        metadata: dict[str, Any] = jsonio.loads_plain(head[len(_OPENING) : head.index(_MIDDLE)])
    except (OSError, ValueError, AttributeError):
        return {}
    return {field: value for field, value in metadata.items() if not isinstance(value, list | dict)}

"""The format of shared per-file values: packs, which are files with one value on each line.

A pack's path has the form of a result's, in a folder that no query's results use. So a release that
knows no packs passes over them on a pull, and carries them along on a push.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator

from graft.cache import keys
from graft.cache.file_store import ValueRow
from graft.config import Query
from graft.errors import GraftError
from graft.git.remote import shared_refs
from graft.git.remote.shared_refs import Blob
from graft.parsers import kinds
from graft.query.project import Project
from graft.system import jsonio, values

MAX_PACK = 4 << 20  # unless it holds just one value

_FORMAT = "values-1"
_LINE = re.compile(rb'("[ -~]*")\t([0-9]{1,15})\t([^\t]+)')  # the key, when it was made, the value
_COUNTED_KEY = re.compile(r"file|[0-9a-f]{40}[bt]?")
_EACH_KEY = re.compile(r"[0-9a-f]{40} 100(644|755) (-|[0-9a-f]{20}) [^\0]*\0[^\0]+")


def folder_of(project: Project, name: str) -> str:
    return keys.digest(_FORMAT, project.prefix, name)[:16]


def path_of(folder: str, space: str, blob: Blob) -> str:
    """Return a pack's path, which has its blob's id where a result's has a commit's."""
    return f"v1/{folder}/{str(blob)[:2]}/{str(blob)[2:]}-{space}"


def encode(row: ValueRow) -> bytes:
    return b"%b\t%d\t%b\n" % (json.dumps(row.key).encode(), row.made, row.value)


def divide(lines: Iterable[bytes]) -> Iterator[bytes]:
    """Join lines into as few packs as their size allows."""
    pack = bytearray()
    for line in lines:
        if pack and len(pack) + len(line) > MAX_PACK:
            yield bytes(pack)
            pack.clear()
        pack += line
    if pack:
        yield bytes(pack)


def read(project: Project, query: Query, path: str, blob: Blob) -> list[ValueRow]:
    """Return the values in a pack. Raises ValueError unless the query could have given them all."""
    if not path.split("/", 2)[2].replace("/", "").startswith(str(blob)):
        raise ValueError("its content does not match its name")
    content = shared_refs.read(project.repository, blob)
    if not content.endswith(b"\n"):
        raise ValueError("it is cut short")
    rows = []
    for number, line in enumerate(content[:-1].split(b"\n"), 1):
        try:
            rows.append(_decode(query, line))
        except (ValueError, GraftError):
            raise ValueError(f"line {number} is not a value of '{query.name}'") from None
    return rows


def _decode(query: Query, line: bytes) -> ValueRow:
    if not (match := _LINE.fullmatch(line)):
        raise ValueError
    row = ValueRow(json.loads(match[1]), int(match[2]), match[3])
    is_key = (_EACH_KEY if query.each else _COUNTED_KEY).fullmatch(row.key)
    if not (is_key and os.fsencode(row.key) and _is_value(query, row)):
        raise ValueError
    return row


def _is_value(query: Query, row: ValueRow) -> bool:
    names = [name for name, _ in query.match if name is not None]
    if not names and re.fullmatch(rb"0|[1-9][0-9]{0,17}", row.value):
        return True
    if jsonio.compact(row.value) != row.value:
        return False
    value = jsonio.loads(row.value)
    if not query.each:
        is_object = bool(names) and isinstance(value, dict) and list(value) == names
        return is_object and all(type(count) is int and count >= 0 for count in value.values())
    if isinstance(value, list):
        findings, path = {"count": len(value), "findings": value}, row.key.partition("\0")[2]
        return not kinds.mismatch(kinds.Kind.FINDINGS, findings) and all(
            each.get("path") == path for each in value
        )
    json.loads(row.value, parse_float=_check_exponent)
    numbers = value.values() if type(value) is dict else [value]
    return value is None or all(map(values.is_number, numbers))


def _check_exponent(number: str) -> None:
    """Raise ValueError for a number that would take forever to add exactly."""
    if abs(int(number.lower().partition("e")[2] or 0)) > 9999:
        raise ValueError

"""Keep the directory where a command ran out of its result.

Tools such as ruff print absolute paths. A stored result has a placeholder where the checkout's
root was, and its metadata names that as `checkout`. Each caller gets its own root put back.
"""

import contextlib
import json
import os
import re
from collections.abc import Iterable
from urllib.parse import quote

from graft.cache.entry import Result, checksum

_PLACEHOLDER = b"/GRAFT_CHECKOUT"
# Not in the middle of a longer path. A JSON escape or a colour code may come right before.
_STARTS = rb"(?:(?<![\w.\x80-\xff-])|(?<=\\[nrt])|(?<=\dm))"
_ENDS = rb"(?![\w\x80-\xff-]|\.\w)"


def move(data: bytes, old_roots: Iterable[str], new_root: str) -> bytes:
    """Rewrite the paths below directories of graft's own making as paths below `new_root`."""
    for root in old_roots:
        placeholder = _unused_placeholder(data)
        data = _expand(_replace(data, root, placeholder, b"", b""), placeholder, new_root)
    return data


def remove_root(data: bytes, root: str, is_surely_a_path: bool) -> tuple[bytes, str | None]:
    """Return the data with a placeholder for `root`, and the placeholder if it was needed."""
    if not any(spelling in data for spelling in _spellings(root)):
        return data, None
    placeholder, ends = _unused_placeholder(data), _ENDS
    if root.count("/") == 1 and not is_surely_a_path:
        # With a root such as /app, "/app/login" may be a URL. It is a path if the name exists.
        with contextlib.suppress(OSError):
            names = b"|".join(re.escape(_as_json(name)) for name in os.listdir(root))
            ends += rb"(?!\\?/(?!(?:%s)%s))" % (names, _ENDS)
    replaced = _replace(data, root, placeholder, _STARTS, ends)
    return replaced, placeholder.decode() if replaced != data else None


def restore_root(result: Result, root: str) -> Result:
    """Return a stored result as a caller in the checkout at `root` should see it."""
    if not (placeholder := result.metadata.checkout):
        return result
    data = _expand(result.json, placeholder.encode(), root)
    metadata = result.metadata._replace(checkout=None, checksum=checksum(data))
    return Result(metadata, data, result.cached)


def _replace(data: bytes, root: str, placeholder: bytes, starts: bytes, ends: bytes) -> bytes:
    for spelling in _spellings(root):
        if spelling in data:
            data = re.sub(starts + re.escape(spelling) + ends, placeholder, data)
    return data


def _expand(data: bytes, placeholder: bytes, root: str) -> bytes:
    data = data.replace(b"file://" + placeholder, b"file://" + quote(os.fsencode(root)).encode())
    return data.replace(placeholder, _as_json(root))


def _spellings(root: str) -> set[bytes]:
    """Return the ways in which JSON encoders and file: URLs write a path."""
    plain = {_as_json(root), json.dumps(root)[1:-1].encode(), quote(os.fsencode(root)).encode()}
    return plain | {each.replace(b"/", b"\\/") for each in plain} if root != "/" else set()


def _as_json(text: str) -> bytes:
    return json.dumps(text, ensure_ascii=False)[1:-1].encode(errors="backslashreplace")


def _unused_placeholder(data: bytes) -> bytes:
    placeholder = _PLACEHOLDER
    while placeholder in data:
        placeholder += b"X"
    return placeholder

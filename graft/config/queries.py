"""Read the `state:` section."""

import shlex
from collections.abc import Callable
from typing import Any

from graft.config.model import Query
from graft.config.nodes import Node


def _shell(node: Node, what: str) -> tuple[str, ...]:
    try:
        listed = node.kind == "a list"
        words = (
            [item.text(what) for item in node.children] if listed else shlex.split(node.text(what))
        )
    except ValueError as error:
        raise node.error(f"{what} cannot be split into words: {error}") from None
    if words[-1:] == ["-c"]:
        words.pop()
    if not words:
        raise node.error(f"{what} names no program")
    return tuple(words)


def _variable_name(node: Node, what: str) -> str:
    if not node.text(what) or "=" in node.raw:
        raise node.error(f"'{node.raw}' in {what} cannot be the name of a variable")
    return node.raw


def _env(node: Node, what: str) -> tuple[tuple[str, str], ...]:
    pairs = node.pairs(what).values()
    return tuple(
        sorted((_variable_name(k, what), v.text(f"'{k.raw}' in {what}")) for k, v in pairs)
    )


def _exit_codes(node: Node, what: str) -> tuple[int, ...]:
    codes = [item.text(what) for item in node.items(what)]
    if not codes or not set(codes) <= set(map(str, range(256))):
        raise node.error(f"{what} must list numbers from 0 to 255, such as [0, 1]")
    return tuple(sorted(set(map(int, codes))))


def _timeout(node: Node, what: str) -> float:
    if not (seconds := node.duration(what)):
        raise node.error(f"{what} must be more than 0")
    return seconds


def _script(node: Node, what: str) -> str:
    if not node.text(what).strip():
        raise node.error(f"{what} is empty")
    return node.raw


Reader = Callable[[Node, str], Any]

# Key -> how its value is read. The field of `Query` has the key's name.
KEYS: dict[str, Reader] = {
    "run": _script,
    "description": Node.text,
    "shell": _shell,
    "env": _env,
    "exit_codes": _exit_codes,
    "timeout": _timeout,
    "jq": _script,
    "setup": _script,
}
CACHE_KEYS: dict[str, Reader] = {"deterministic": Node.boolean}
OTHER_KEYS = ("cache", "entity")


def read_queries(section: Node) -> dict[str, Query]:
    return {name: _query(key, body) for name, (key, body) in section.pairs("'state'").items()}


def _query(key: Node, body: Node) -> Query:
    name = key.raw
    if name in ("", ".", "..", ".metadata.json") or "/" in name or not _fits_a_file(name):
        raise key.error(
            f"'{name}' cannot be the name of a query",
            "It names a directory of the cache: use no slashes or control characters, "
            "and at most 200 bytes.",
        )
    what = f"query '{name}'"
    short = body.kind == "text" and not body.empty
    nodes = {"run": body} if short else body.fields(what, [*KEYS, *OTHER_KEYS])
    values = {key: read(nodes[key], f"'{key}'") for key, read in KEYS.items() if key in nodes}
    if "cache" in nodes:
        for field, node in nodes["cache"].fields(f"'cache' of {what}", CACHE_KEYS).items():
            values[field] = CACHE_KEYS[field](node, f"'cache.{field}'")
    if "run" not in values:
        raise key.error(f"{what} has no 'run'", "Add `run:` with a command that prints JSON.")
    return Query(name, {key: node.where for key, node in nodes.items()}, **values)


def _fits_a_file(name: str) -> bool:
    return len(name.encode()) <= 200 and not any(c < " " or "\x7f" <= c < "\xa0" for c in name)

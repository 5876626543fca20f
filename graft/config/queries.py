"""Read the `state:` section."""

import functools
import os
import posixpath
import shlex
from collections.abc import Callable
from typing import Any

from graft.config.model import Query
from graft.config.nodes import MAX_DEPTH, Node
from graft.config.patterns import read_patterns
from graft.errors import ConfigError, suggest

_LONGEST_SHELL = 4096


def _shell(node: Node, what: str) -> tuple[str, ...]:
    if len(node.raw) > _LONGEST_SHELL:
        raise node.error(f"{what} is longer than the limit of {_LONGEST_SHELL:,} characters")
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


def _texts(node: Node, what: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(item.text(what) for item in node.items(what)))


def _variable_names(node: Node, what: str) -> tuple[str, ...]:
    return tuple(sorted({_variable_name(item, what) for item in node.items(what)}))


def _directory(node: Node, what: str) -> str:
    if (path := posixpath.normpath(node.text(what))).startswith("/"):
        raise node.error(f"{what} must be relative, or it could not follow a commit")
    return "" if path == "." else path


def _kept(node: Node, what: str) -> tuple[str, ...]:
    paths = set()
    for item in node.items(what):
        path = _directory(item, what)
        if not path or {"..", ".git"} & set(path.split("/")) or set(path) & set("*?"):
            raise item.error(f"{what} takes plain paths below graft.yaml, not '{item.raw}'")
        paths.add(path)
    return tuple(sorted(paths))


Reader = Callable[[Node, str], Any]

# Key -> how its value is read. The field of `Query` has the key's name, but for `cache.env`.
KEYS: dict[str, Reader] = {
    "run": _script,
    "description": Node.text,
    "shell": _shell,
    "env": _env,
    "exit_codes": _exit_codes,
    "timeout": _timeout,
    "jq": _script,
    "setup": _script,
    "compose": _texts,
    "keep": _kept,
}
CACHE_KEYS: dict[str, Reader] = {
    "deterministic": Node.boolean,
    "ttl": Node.duration,
    "inputs": read_patterns,
    "tools": _texts,
    "env": _variable_names,
}
OTHER_KEYS = ("cache", "source", "schema", "entity")
_COMMAND_KEYS: dict[str, Reader] = {"run": _script, "env": _env, "working_dir": _directory}


def read_queries(section: Node, commands: Node | None) -> dict[str, Query]:
    pairs = section.pairs("'state'")
    shared = functools.cache(lambda: commands.fields("'commands'") if commands else {})
    queries = {name: _query(key, body, shared) for name, (key, body) in pairs.items()}
    if any(query.compose for query in queries.values()):
        _check_composition(queries)
    return queries


def _query(key: Node, body: Node, commands: Callable[[], dict[str, Node]]) -> Query:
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
    values = _read(nodes, KEYS)
    lines = {key: node.where for key, node in nodes.items()}
    if "cache" in nodes:
        for field, node in nodes["cache"].fields(f"'cache' of {what}", CACHE_KEYS).items():
            value = CACHE_KEYS[field](node, f"'cache.{field}'")
            values["cache_env" if field == "env" else field], lines[field] = value, node.where
    if source := nodes.get("source"):
        if "run" in values:
            raise source.error(f"{what} has both 'run' and 'source'", "Keep one of them.")
        command = _command(source, commands())
        env = dict(command.get("env", ())) | dict(values.get("env", ()))
        values |= command | {"env": tuple(sorted(env.items()))}
    if schema := nodes.get("schema"):
        values |= _schema(schema)
    if "run" not in values and not values.get("compose"):
        raise key.error(
            f"{what} has no 'run'",
            "Add `run:` with a command that prints JSON, or `source:` or `compose:`.",
        )
    return Query(name, lines, **values)


def _read(nodes: dict[str, Node], readers: dict[str, Reader]) -> dict[str, Any]:
    return {key: read(nodes[key], f"'{key}'") for key, read in readers.items() if key in nodes}


def _command(source: Node, defined: dict[str, Node]) -> dict[str, Any]:
    kind, _, name = (word.strip() for word in source.text("'source'").partition(":"))
    if kind != "command" or not name:
        raise source.error(f"'source' must be command:NAME, not '{source.raw}'")
    if name not in defined:
        raise source.error(f"unknown command '{name}'", suggest(name, defined, "commands"))
    body = defined[name]
    nodes = {"run": body} if body.kind == "text" else body.fields(f"command '{name}'")
    if "run" not in nodes:
        raise body.error(f"command '{name}' has no 'run'")
    return _read(nodes, _COMMAND_KEYS)


def _schema(node: Node) -> dict[str, str]:
    if node.kind == "text" and not isinstance(node.data(), bool):
        return {"schema_file": os.path.join(os.path.dirname(node.path), node.text("'schema'"))}
    import json

    return {"schema": json.dumps(node.data())}


def _check_composition(queries: dict[str, Query]) -> None:
    import graphlib

    for query in queries.values():
        for part in query.compose:
            if part not in queries:
                cause = f"{query.lines['compose']}: unknown query '{part}' in 'compose'"
                raise ConfigError(cause, suggest(part, queries, "queries"))
    depth: dict[str, int] = {}
    try:
        parts = {name: query.compose for name, query in queries.items()}
        for name in graphlib.TopologicalSorter(parts).static_order():
            depth[name] = 1 + max((depth[part] for part in parts[name]), default=0)
            if depth[name] > MAX_DEPTH:
                where = queries[name].lines["compose"]
                raise ConfigError(f"{where}: 'compose' passes the limit of {MAX_DEPTH} levels")
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        where = queries[cycle[0]].lines["compose"]
        raise ConfigError(f"{where}: 'compose' makes a cycle: {' -> '.join(cycle)}") from None


def _fits_a_file(name: str) -> bool:
    return len(name.encode()) <= 200 and not any(c < " " or "\x7f" <= c < "\xa0" for c in name)

"""Read the `checks:` section."""

from collections.abc import Collection

from graft.config.model import Check, LimitKeys, keys_of, read_keys
from graft.config.nodes import Node
from graft.errors import suggest

KEYS = [*keys_of(Check), *keys_of(LimitKeys)]


def read_checks(section: Node, queries: Collection[str]) -> dict[str, Check]:
    pairs = section.pairs("'checks'")
    return {name: _check(key, body, queries) for name, (key, body) in pairs.items()}


def _check(key: Node, body: Node, queries: Collection[str]) -> Check:
    what = f"check '{key.raw}'"
    nodes = body.fields(what, KEYS)
    if "query" not in nodes:
        raise key.error(f"{what} has no 'query'")
    values = read_keys(Check, nodes)
    if (query := values["query"]) not in queries:
        raise nodes["query"].error(f"unknown query '{query}'", suggest(query, queries, "queries"))
    if not (limits := read_keys(LimitKeys, nodes)):
        raise key.error(f"{what} has no limit", f"Add one of {', '.join(keys_of(LimitKeys))}.")
    return Check(key.raw, nodes.get("value", key).where, limits, **values)

"""Read the `checks:` section."""

import re
from collections.abc import Collection

from graft.config.model import Check
from graft.config.nodes import NUMBER, Node
from graft.errors import suggest

LIMITS = ("min", "max", "max_increase", "max_decrease")
KEYS = ("query", "value", "description", *LIMITS)


def read_checks(section: Node, queries: Collection[str]) -> dict[str, Check]:
    return {
        name: _check(key, body, queries) for name, (key, body) in section.pairs("'checks'").items()
    }


def _check(key: Node, body: Node, queries: Collection[str]) -> Check:
    what = f"check '{key.raw}'"
    nodes = body.fields(what, KEYS)
    if "query" not in nodes:
        raise key.error(f"{what} has no 'query'")
    if (query := nodes["query"].text("'query'")) not in queries:
        raise nodes["query"].error(f"unknown query '{query}'", suggest(query, queries, "queries"))
    if not (limits := {name: _limit(nodes[name], name) for name in LIMITS if name in nodes}):
        raise key.error(f"{what} has no limit", f"Add one of {', '.join(LIMITS)}.")
    value = nodes["value"].text("'value'") if "value" in nodes else "."
    description = nodes["description"].text("'description'") if "description" in nodes else ""
    return Check(key.raw, nodes.get("value", key).where, query, value, limits, description)


def _limit(node: Node, name: str) -> str:
    text = node.text(f"'{name}'").replace(" ", "")
    relative = name.startswith("max_")
    number = text.removesuffix("%") if relative else text
    if not re.fullmatch(NUMBER, number) or not abs(float(number)) < 1e300:
        wanted = "a number, or a share such as 2%" if relative else "a plain number"
        raise node.error(f"'{name}' must be {wanted}, not '{node.raw}'")
    return text

"""Shape a command's parsed output with `jq`, and check its `schema`."""

import functools
import re
from itertools import islice
from typing import Any

from graft.cache.entry import MAX_OUTPUT
from graft.config import Query
from graft.errors import ConfigError, GraftError, QueryFailed
from graft.system import jqlang, jsonio, values


def finish(query: Query, schema: bytes | None, document: bytes) -> bytes:
    """Return a result's data: the parsed output after `jq`, if that meets the schema."""
    data = apply_jq(query, document)
    if schema:
        check_schema(query, schema, data)
    return data


def apply_jq(query: Query, document: bytes) -> bytes:
    if not query.jq:
        return document
    what = f"query '{query.name}' ({query.lines['jq']})"
    try:
        outputs = list(islice(jqlang.apply(query.jq, document), 2))
    except GraftError as error:
        raise QueryFailed(f"{what}: {error.cause}") from None
    if len(outputs) != 1:
        raise QueryFailed(
            f"{what}: jq gave {'several values' if outputs else 'no value'}",
            "It must give exactly one. To collect them, wrap the program in [ ].",
        )
    if len(outputs[0]) > MAX_OUTPUT:
        raise QueryFailed(f"{what}: jq gave more than the limit of {MAX_OUTPUT >> 20} MiB")
    return jsonio.compact(outputs[0])


@functools.lru_cache(maxsize=64)
def validator(schema: bytes, where: str) -> Any:
    """Return a validator for a JSON Schema. It never fetches a `$ref`."""
    import jsonschema
    import referencing

    document = jsonio.loads(schema)
    if type(document) not in (dict, bool):
        raise ConfigError(f"{where}: bad schema: it must be a mapping")
    try:
        kind = jsonschema.validators.validator_for(document, jsonschema.Draft202012Validator)
        kind.check_schema(document)
    except jsonschema.SchemaError as error:
        path = values.path_of(error.absolute_path)
        raise ConfigError(f"{where}: bad schema at {path}: {error.message[:300]}") from None
    except (TypeError, AttributeError):
        raise ConfigError(f"{where}: bad schema: `$schema` must be text") from None
    return kind(document, registry=referencing.Registry())


def check_schema(query: Query, schema: bytes, data: bytes) -> None:
    from jsonschema.exceptions import best_match
    from referencing.exceptions import Unresolvable

    name, where = query.name, query.lines["schema"]
    try:
        error = best_match(validator(schema, where).iter_errors(jsonio.loads(data)))
    except Unresolvable as problem:
        raise ConfigError(
            f"{where}: bad schema: cannot resolve the $ref '{problem.ref}'",
            "graft fetches nothing and reads no second file: put the schema under `$defs`.",
        ) from None
    except re.error as problem:
        raise ConfigError(f"{where}: bad schema: bad pattern: {problem}") from None
    except RecursionError:
        raise QueryFailed(f"query '{name}': the schema at {where} recurses too deeply") from None
    if error:
        message = error.message
        if len(message) > 300:
            message = f"{message[:150]} ... {message[-150:]}"
        path = values.path_of(error.absolute_path)
        raise QueryFailed(f"query '{name}' breaks its schema ({where}) at {path}: {message}")

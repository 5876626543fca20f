"""Hold a result to its JSON Schema. Nothing is ever fetched."""

import functools
import re
from typing import Any

from graft.errors import ConfigError, QueryFailed
from graft.system import jsonio, values


@functools.lru_cache(maxsize=64)
def validator(schema: bytes, where: str) -> Any:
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


def validate(name: str, schema: bytes, where: str, data: bytes) -> None:
    from jsonschema.exceptions import best_match
    from referencing.exceptions import Unresolvable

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

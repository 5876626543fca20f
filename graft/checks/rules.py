"""Read another commit's graft.yaml, and tell how a branch has loosened the checks in it."""

import contextlib
import json
import os
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

from graft import config
from graft.checks.verdict import Loosening
from graft.config import Config, nodes
from graft.config.model import Check, Query, keys_of
from graft.errors import ConfigError
from graft.git import commits
from graft.query.project import Project
from graft.system import files

_WHAT_IS_JUDGED = ("query", "value", "by", "exclude")
_KEY_OF_FIELD = {
    field: key.path for section in ("", "cache") for field, key in keys_of(Query, section).values()
}


def taken_from(project: Project, revision: str) -> Project:
    """Return the project with the checks and queries of a revision."""
    try:
        found = _config_at(project, project.repository.resolve(revision))
    except ConfigError as error:
        raise ConfigError(f"at {revision}: {error.cause}", error.remedy) from None
    if found is None or not found.checks:
        raise ConfigError(
            f"{revision} has no checks in {files.display_path(project.config.path)}",
            "Leave out --limits-from until it does.",
        )
    return replace(project, config=found)


def at_base(project: Project, commit: str) -> Config | None:
    """Return the base's definitions, or None if it has none that can be read."""
    with contextlib.suppress(ConfigError):
        return _config_at(project, commit)
    return None


def _config_at(project: Project, commit: str) -> Config | None:
    repository, own = project.repository, project.config.path
    for path in (os.path.realpath(own), own):  # a link may be newer than the commit
        if not files.within(path, repository.root):
            continue
        content = commits.read_file(repository, commit, os.path.relpath(path, repository.root))
        if content is not None:
            text = content.decode(json.detect_encoding(content), "replace")
            return config.parse(nodes.parse(text, own))
    return None


def loosenings(old: Config, new: Config) -> Iterator[Loosening]:
    """Yield each change that may let pass what the old checks would not."""
    added = [check for name, check in new.checks.items() if name not in old.checks]
    for name, before in old.checks.items():
        renamed = (it for it in added if _is_same_but_for_its_name(before, it))
        after = new.checks.get(name) or next(renamed, None)
        if after is None:
            yield Loosening(name, None, before.limits, None)
            continue
        for key, limit in before.limits.items():
            if _may_be_looser(key, limit, after.limits.get(key)):
                yield Loosening(after.name, key, limit, after.limits.get(key))
        for key in _WHAT_IS_JUDGED:
            if getattr(before, key) != getattr(after, key):
                yield Loosening(after.name, key, getattr(before, key), getattr(after, key))
        for query in _with_parts(old, before.query):
            if query in new.queries:
                was, now = _differing_keys(old.queries[query], new.queries[query])
                if was:
                    yield Loosening(after.name, f"state.{query}", was, now)


def _is_same_but_for_its_name(old: Check, new: Check) -> bool:
    return all(getattr(old, key) == getattr(new, key) for key in ("limits", *_WHAT_IS_JUDGED))


def _may_be_looser(key: str, old: str, new: str | None) -> bool:
    if new is None:
        return True
    before, after = (Decimal(limit.removesuffix("%")) for limit in (old, new))
    if before and after and old.endswith("%") != new.endswith("%"):
        return True  # which is looser depends on the value
    return after < before if key.startswith("min") else after > before


def _with_parts(definitions: Config, name: str) -> list[str]:
    names = [name]
    for each in names:  # the list grows by what each composes
        names += (part for part in definitions.queries[each].compose if part not in names)
    return names


def _differing_keys(old: Query, new: Query) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return both sides' values of the keys that shape a query's result and differ."""
    shaping = old.shaping_fields() | new.shaping_fields()
    fields = [field for field in shaping if getattr(old, field) != getattr(new, field)]
    was, now = ({_KEY_OF_FIELD.get(f, f): getattr(side, f) for f in fields} for side in (old, new))
    return was, now

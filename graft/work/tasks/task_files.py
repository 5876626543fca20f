"""Find the tasks.md files in a change's directory that its OpenSpec schema tracks."""

import os
from typing import Any

from graft.errors import GraftError
from graft.git.patterns import compile_pattern
from graft.system import files
from graft.work.store import MAX_SIZE

NAME = "tasks.md"


def in_change(directory: str) -> list[str]:
    """Return their paths within the directory, with the top one first."""
    found: dict[str, str] = {}
    for folder, folders, names in os.walk(directory):
        folders[:] = sorted(each for each in folders if not each.startswith("."))
        if NAME in names and os.path.isfile(path := f"{folder}/{NAME}"):
            found[path.removeprefix(f"{directory}/")] = path
    if found.keys() <= {NAME}:
        return list(found)
    first = {os.path.realpath(path): name for name, path in reversed(found.items())}
    distinct = [name for name in found if name in first.values()]
    if (pattern := _tracked_pattern(directory)) is None:
        return distinct
    try:
        tracked = list(filter(compile_pattern(f"/{pattern}", below=True).search, distinct))
    except ValueError:
        return distinct
    return tracked or [name for name in distinct if name == NAME]


def _tracked_pattern(directory: str) -> str | None:
    """Return the glob of the schema that the change or its project names, if that is known."""
    top = os.path.dirname(os.path.dirname(directory))
    settings = (f"{directory}/.openspec.yaml", f"{top}/config.yaml", f"{top}/config.yml")
    if not (name := next(filter(None, (_mapping(each).get("schema") for each in settings)), None)):
        return None
    if not (schema := _mapping(f"{top}/schemas/{name}/schema.yaml")):
        return NAME if name == "spec-driven" else None
    try:
        by_id = {each["id"]: each["generates"] for each in schema["artifacts"]}
        pattern = str((schema.get("apply") or {}).get("tracks") or by_id["tasks"])
    except (AttributeError, KeyError, TypeError):
        return None
    return None if set(pattern) & set("{(\\") else pattern.removeprefix("./")


def _mapping(path: str) -> dict[str, Any]:
    """Return the YAML mapping in a file, or an empty one if there is none to read."""
    if not os.path.isfile(path):
        return {}
    import yaml

    try:
        content = yaml.load(files.read_text(path, MAX_SIZE), yaml.BaseLoader)
    except (GraftError, yaml.YAMLError, RecursionError):
        return {}
    return content if isinstance(content, dict) else {}

"""Find and read a workspace file, which lists repositories."""

import glob
import os
from collections import Counter
from typing import NamedTuple

from graft.config import nodes
from graft.errors import ConfigError
from graft.fastpath import dependencies
from graft.system import files

FILE_NAME = "workspace.yaml"


class Member(NamedTuple):
    name: str
    path: str
    tags: tuple[str, ...]


def find(start: str, named: str | None) -> str:
    if named := named or dependencies.getenv("GRAFT_WORKSPACE"):
        return os.path.abspath(dependencies.expanduser(named))
    nearby = [os.path.join(directory, FILE_NAME) for directory in files.upwards(start)]
    for path in [*nearby, dependencies.expanduser(f"~/.config/grove/{FILE_NAME}")]:
        if dependencies.exists(path):
            return path
    raise ConfigError(
        f"no {FILE_NAME} here, above, or in ~/.config/grove",
        "Name one with -w FILE, or write one:\n  repositories:\n    - path: ~/src/*",
    )


def load(path: str) -> tuple[list[Member], list[str]]:
    """Return the repositories of a workspace file, and a warning for each entry that has none."""
    document = nodes.read(path)
    sections = document.fields("the file")
    if "repositories" not in document.pairs("the file"):
        raise ConfigError(f"{files.display_path(path)} has no `repositories:` list")
    tags_by_path: dict[str, dict[str, None]] = {}
    spellings: dict[str, str] = {}  # real path -> the first path that leads there
    warnings = []
    listed = sections.get("repositories")
    for item in listed.items("'repositories'") if listed else ():
        fields = {"path": item} if item.kind == "text" else item.fields("a repository")
        if "path" not in fields:
            raise item.error("this repository has no 'path'")
        tag_nodes = fields["tags"].items("'tags'") if "tags" in fields else []
        tags = [tag.text("a tag") for tag in tag_nodes]
        written = dependencies.expanduser(fields["path"].text("'path'"))
        found = _expand(os.path.dirname(path), written)
        if not found:
            warnings.append(f"{item.where}: '{written}' matches no repository")
        for each in sorted(found, key=os.path.islink):
            dependencies.track(f"{each}/.git/HEAD")  # it changes if a link is repointed
            first = spellings.setdefault(os.path.realpath(each), each)
            tags_by_path.setdefault(first, {}).update(dict.fromkeys(tags))
    names = [os.path.basename(each) for each in tags_by_path]
    uses = Counter(names)
    members = [
        Member(name if uses[name] == 1 else each, each, tuple(tags))
        for name, (each, tags) in zip(names, tags_by_path.items(), strict=True)
    ]
    if "name" in sections:
        sections["name"].text("'name'")
    return members, warnings


def name_of(path: str) -> str | None:
    """Return the `name:` of a workspace file."""
    name = nodes.read(path).fields("the file").get("name")
    return name.text("'name'") if name else None


def is_project(path: str) -> bool:
    """Return whether a directory is a checkout's root or has its own graft.yaml."""
    return any(
        dependencies.exists(f"{path}/{each}") for each in (".git/HEAD", ".git", "graft.yaml")
    )


def _expand(base: str, written: str) -> list[str]:
    literal = os.path.abspath(os.path.join(base, written))
    if not glob.has_magic(written) or os.path.exists(literal):
        return [literal]
    pattern = os.path.abspath(os.path.join(glob.escape(base), written))
    if "**" in pattern:
        dependencies.mark_uncacheable()
    above = pattern
    while glob.has_magic(above):  # each directory that the glob lists
        above = os.path.dirname(above)
        dependencies.track(*(glob.glob(above) or [above]))
    return [each for each in sorted(glob.glob(pattern, recursive=True)) if is_project(each)]

"""Workspace files: a named list of repositories."""

import glob
import os
from collections import Counter
from typing import NamedTuple

from graft.config import nodes
from graft.errors import ConfigError
from graft.fastpath.witness import Witness
from graft.system import files

FILE_NAME = "workspace.yaml"


class Member(NamedTuple):
    name: str
    path: str
    tags: tuple[str, ...]


class Workspace(NamedTuple):
    name: str
    members: list[Member]
    notes: list[str]


def find(start: str, named: str | None, witness: Witness) -> str:
    witness.variable("HOME")
    if named := named or witness.variable("GRAFT_WORKSPACE"):
        return os.path.abspath(os.path.expanduser(named))
    nearby = [os.path.join(directory, FILE_NAME) for directory in files.upwards(start)]
    for path in [*nearby, os.path.expanduser(f"~/.config/grove/{FILE_NAME}")]:
        witness.file(path)
        if os.path.lexists(path):
            return path
    raise ConfigError(
        f"no {FILE_NAME} here, above, or in ~/.config/grove",
        "Name one with -w FILE, or write one:\n  repositories:\n    - path: ~/src/*",
    )


def load(path: str, witness: Witness) -> Workspace:
    witness.file(path)
    document = nodes.read(path)
    sections = document.fields("the file")
    if "repositories" not in document.pairs("the file"):
        raise ConfigError(f"{files.display_path(path)} has no `repositories:` list")
    tags_by_path: dict[str, dict[str, None]] = {}
    spellings: dict[str, str] = {}  # a link to a repository is no second one
    notes = []
    for item in (
        sections["repositories"].items("'repositories'") if "repositories" in sections else ()
    ):
        fields = {"path": item} if item.kind == "text" else item.fields("a repository")
        if "path" not in fields:
            raise item.error("this repository has no 'path'")
        tags = (
            [tag.text("a tag") for tag in fields["tags"].items("'tags'")]
            if "tags" in fields
            else []
        )
        written = os.path.expanduser(fields["path"].text("'path'"))
        found = _expand(os.path.dirname(path), written, witness)
        if not found:
            notes.append(f"{item.where}: '{written}' matches no repository")
        for each in sorted(found, key=os.path.islink):
            witness.file(f"{each}/.git/HEAD")  # which tells where a link leads
            first = spellings.setdefault(os.path.realpath(each), each)
            tags_by_path.setdefault(first, {}).update(dict.fromkeys(tags))
    names = [os.path.basename(each) for each in tags_by_path]
    uses = Counter(names)
    members = [
        Member(name if uses[name] == 1 else each, each, tuple(tags))
        for name, (each, tags) in zip(names, tags_by_path.items(), strict=True)
    ]
    name = sections["name"].text("'name'") if "name" in sections else ""
    return Workspace(name or os.path.basename(os.path.dirname(path)), members, notes)


def is_project(path: str, witness: Witness) -> bool:
    """Whether a directory is a checkout's top or has its own graft.yaml."""
    for marker in (".git/HEAD", ".git", "graft.yaml"):
        witness.file(f"{path}/{marker}")
        if os.path.lexists(f"{path}/{marker}"):
            return True
    return False


def _expand(base: str, written: str, witness: Witness) -> list[str]:
    literal = os.path.abspath(os.path.join(base, written))
    if not glob.has_magic(written) or os.path.exists(literal):
        return [literal]
    pattern = os.path.abspath(os.path.join(glob.escape(base), written))
    if "**" in pattern:
        witness.doubt()
    above = pattern
    while glob.has_magic(above):  # each directory that the glob lists
        above = os.path.dirname(above)
        witness.file(*(glob.glob(above) or [above]))
    return [
        each for each in sorted(glob.glob(pattern, recursive=True)) if is_project(each, witness)
    ]

"""Find graft.yaml, and read it into immutable definitions."""

import os
from collections.abc import Iterator

from graft.config import nodes
from graft.config.checks import read_checks
from graft.config.model import Config, FileKeys, Query, read_keys
from graft.config.queries import read_queries
from graft.system import files

__all__ = ["FILE_NAME", "Config", "Query", "candidates", "find", "load", "parse"]

FILE_NAME = "graft.yaml"


def candidates(start: str, root: str | None = None) -> Iterator[str]:
    """Yield the possible paths of graft.yaml, from `start` up to `root` or else to a `.git`."""
    for directory in files.upwards(start):
        yield os.path.join(directory, FILE_NAME)
        if directory == root if root else os.path.lexists(f"{directory}/.git"):
            return


def find(start: str) -> str | None:
    return next(filter(os.path.lexists, candidates(start)), None)


def load(path: str | os.PathLike[str]) -> Config:
    return parse(nodes.read(os.fspath(path)))


def parse(document: nodes.Node) -> Config:
    sections = read_keys(FileKeys, document.fields("the file"))
    state, commands = sections.get("state"), sections.get("commands")
    queries = read_queries(state, commands) if state else {}
    checks = read_checks(sections["checks"], queries) if "checks" in sections else {}
    return Config(document.path, _name(sections), queries, checks)


def _name(sections: dict[str, nodes.Node]) -> str | None:
    node = sections.get("name")
    if node is None and "metadata" in sections and sections["metadata"].kind == "a mapping":
        node = sections["metadata"].fields("'metadata'").get("name")
    if node is None:
        return None
    name = node.text("'name'")
    if {"", ".", ".."} & set(name.split("/")) or len(name.encode()) > 200:
        raise node.error(
            f"'{name}' cannot be the repository's name",
            "It names a directory of the cache: use a plain name of at most 200 bytes.",
        )
    return name.replace("/", "-")

"""One graft.yaml in one repository: its definitions, its place and its cache."""

from __future__ import annotations

import os

from graft import config, files
from graft.config import Config, Query
from graft.errors import ConfigError
from graft.git import temporary
from graft.git.repository import Repository
from graft.state import keys
from graft.state.cache import Cache
from graft.state.listener import SILENT, Listener
from graft.witness import NOBODY, Witness


class NoDefinitions(ConfigError):
    """There is no graft.yaml, as opposed to a wrong one."""


class Site:
    def __init__(
        self,
        repository: Repository,
        definitions: Config,
        place: str,
        listener: Listener = SILENT,
        witness: Witness = NOBODY,
    ) -> None:
        """`place` is where commands run, from the root: "" or a path that ends with a slash."""
        self.repository, self.config, self.place = repository, definitions, place
        self.listener, self.witness = listener, witness
        self.directory = f"{repository.root or repository.git_dir}/{place}".rstrip("/")
        name = definitions.name or repository.name
        self.cache = Cache(repository.common_dir, place, name, listener, witness)

    @classmethod
    def open(
        cls,
        start: str,
        config_file: str | None = None,
        listener: Listener = SILENT,
        witness: Witness = NOBODY,
    ) -> Site:
        start = os.path.realpath(start)
        repository = Repository.discover(start, witness)
        temporary.clean_up(repository, witness)
        if config_file:
            path, place = os.path.abspath(config_file), ""
        else:
            path = _nearest(start, repository, witness)
            place = path.removeprefix(f"{repository.root}/").removesuffix(config.FILE_NAME)
        witness.file(path)
        site = cls(repository, config.load(path), place, listener, witness)
        site.cache.clear_abandoned()
        return site

    def definition(self, query: Query) -> keys.Definition:
        return keys.definition_of(query, self.place)


def _nearest(start: str, repository: Repository, witness: Witness) -> str:
    root = repository.root
    if root is None:
        raise NoDefinitions(
            "a bare repository has no graft.yaml to read", "Name one with --config FILE."
        )
    for path in config.candidates(start if start.startswith(f"{root}/") else root, root):
        witness.file(path)
        if os.path.lexists(path):
            return path
    hint = "Create one with `graft init`, or write state queries in it:\n"
    if os.path.exists(misnamed := f"{root}/graft.yml"):
        hint = f"Rename {files.shown(misnamed)} to graft.yaml, and define state queries in it:\n"
    raise NoDefinitions(
        f"no graft.yaml in {start}" + (" or above it" if start != root else ""),
        hint + "  state:\n    files: git ls-files | wc -l",
    )

"""One graft.yaml in one repository: its definitions, its place and its cache."""

from __future__ import annotations

import os

from graft import config
from graft.cache import keys
from graft.cache.entry import Result
from graft.cache.store import Cache
from graft.config import Config, Query, nodes
from graft.errors import ConfigError
from graft.fastpath.witness import NOBODY, Recorder, Witness
from graft.git import settings
from graft.git.repository import Repository
from graft.git.worktree import temporary
from graft.query.inputs import Inputs
from graft.system import files, jsonio
from graft.system.reporter import SILENT, Listener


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
        self.variables: dict[str, str | None] = {}  # these stand in for the environment's
        self._written: dict[str, tuple[keys.Definition, str]] = {}
        self._inputs: dict[str, Inputs] = {}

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

    def definition(self, query: Query, parts: dict[str, Result]) -> tuple[keys.Definition, str]:
        """All but the tree that shapes a result: part by part, and as one digest."""
        if query.name not in self._written:
            written = keys.written_definition(query, self.place)
            if query.run and (crlf := settings.crlf(self.repository, self.witness)):
                written[crlf] = keys.digest(crlf)
            self._written[query.name] = written, keys.digest(written)
        if not (parts or query.tools or query.cache_env or query.schema_file):
            return self._written[query.name]
        whole = dict(self._written[query.name][0])
        for name, part in parts.items():
            data = keys.digest_bytes(part.json)
            whole[f"part {name}"] = keys.digest(part.metadata["definition"], data)
        for name in query.cache_env:
            whole[f"variable {name}"] = keys.digest(
                name, self.variables.get(name, self.witness.variable(name))
            )
        for path in query.tools:
            whole[f"tool {path}"] = self._tool(query, path)
        if query.schema_file:
            whole["schema"] = keys.digest_bytes(self.schema(query) or b"")
        return whole, keys.digest(whole)

    def _tool(self, query: Query, path: str) -> str:
        self.witness.file(full := os.path.join(self.directory, path))
        try:
            return keys.digest_bytes(files.read(full, 1 << 30))
        except OSError as error:
            cause = f"{query.lines['tools']}: cannot read the tool '{path}': {error.strerror}"
            raise ConfigError(cause, "List single files under `cache.tools`.") from None

    def schema(self, query: Query) -> bytes | None:
        if not (path := query.schema_file):
            return query.schema.encode() if query.schema else None
        self.witness.file(path)
        try:
            text = files.read_text(path, nodes.MAX_BYTES, ConfigError)
            if path.endswith((".yaml", ".yml")):
                return jsonio.dumps(nodes.parse(text, path).data())
            return jsonio.compact(text.encode())
        except (ConfigError, ValueError) as error:
            why = (
                error.cause
                if isinstance(error, ConfigError)
                else f"{files.display_path(path)}: {error}"
            )
            raise ConfigError(f"{query.lines['schema']}: bad schema: {why}") from None

    def inputs(self, query: Query) -> Inputs | None:
        if query.inputs and query.name not in self._inputs:
            self._inputs[query.name] = Inputs(query, self.place)
        return self._inputs.get(query.name)

    def inputs_at(self, query: Query, commit: str) -> str | None:
        """The digest of the query's inputs, if it names any and they can stand for the commit."""
        if (inputs := self.inputs(query)) is None:
            return None
        digest, _, leak = inputs.selection.at(self.repository, commit)
        if digest and not leak:
            return digest
        fault = "match no file of the commit"
        if leak:
            fault = f"lack {leak[1]}, which a link makes into {leak[0]}"
        self.listener.warn(
            f"{query.lines['inputs']}: the inputs of '{query.name}' {fault}, so it is cached by "
            "commit"
        )
        return None

    def for_another_thread(self) -> Site:
        return Site(self.repository.reopen(), self.config, self.place, self.listener)


class LiveSite:
    """For long-lived callers: opens the site again whenever graft.yaml may have changed."""

    def __init__(self, start: str, config_file: str | None, listener: Listener) -> None:
        self._start, self._config_file, self._listener = start, config_file, listener
        self._open()

    def current(self) -> Site:
        if not self._recorder.files_unchanged():
            self._open()
        return self._site

    def _open(self) -> None:
        recorder = Recorder()
        found = Site.open(self._start, self._config_file, self._listener, recorder)
        recorder.file(f"{found.repository.common_dir}/shallow")  # libgit2 reads it only once
        settings.witness_all(found.repository, recorder)
        self._site = Site(found.repository, found.config, found.place, self._listener)
        self._recorder = recorder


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
        hint = f"Rename {files.display_path(misnamed)} to graft.yaml, "
        hint += "and define state queries in it:\n"
    raise NoDefinitions(
        f"no graft.yaml in {start}" + (" or above it" if start != root else ""),
        hint + "  state:\n    files: git ls-files | wc -l",
    )

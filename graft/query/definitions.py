"""Resolve what a query's definition refers to: its inputs, tools, variables and schema."""

import contextlib
import os
from dataclasses import dataclass, field

from graft.cache import keys
from graft.cache.entry import Result
from graft.cache.inputs import Inputs, extended_glob
from graft.cache.keys import Definition
from graft.config import Query, nodes
from graft.errors import ConfigError, GraftError, RepositoryError
from graft.fastpath import dependencies
from graft.git import settings
from graft.git.repository import Repository
from graft.git.status.ignores import Ignores
from graft.per_file.selection import FileSelection
from graft.query import shaping
from graft.system import files, jqlang, jsonio
from graft.system.reporter import Reporter

_NO_FILES = keys.digest("no files")


@dataclass
class Definitions:
    repository: Repository
    prefix: str
    reporter: Reporter
    # A cluster's worker is sent these, to use instead of its own environment, files and root.
    variables: dict[str, str | None] = field(default_factory=dict)
    schemas: dict[str, bytes | None] = field(default_factory=dict)
    checkout: str = ""  # the root that absolute paths in results start with
    attributes: bytes | None = None

    def __post_init__(self) -> None:
        root = self.repository.root or self.repository.git_dir
        self.checkout = self.checkout or root
        self.directory = f"{root}/{self.prefix}".rstrip("/")  # GRAFT_ROOT; tools are found from it
        self._written: dict[str, Definition] = {}
        self._inputs: dict[str, Inputs] = {}
        self._selections: dict[str, FileSelection] = {}
        self._patterns_checked: set[tuple[str, bool]] = set()

    def resolve(self, query: Query, parts: dict[str, Result]) -> Definition:
        """Return a query's definition, given the results of the queries that it composes."""
        if query.name not in self._written:
            crlf = settings.crlf_setting(self.repository) if query.run or query.each else None
            attributes = self.attributes if query.per_file else b""
            if attributes is None:
                attributes = settings.outer_attributes(self.repository)
            self._written[query.name] = keys.definition(query, self.prefix, crlf, attributes)
        if not (parts or query.tools or query.cache_env or query.schema_file):
            return self._written[query.name]
        components = dict(self._written[query.name].components)
        for name, part in parts.items():
            data = keys.digest_bytes(part.json)
            components[f"part {name}"] = keys.digest(part.metadata.definition, data)
        for name in query.cache_env:
            value = self.variables.get(name, dependencies.getenv(name))
            components[f"variable {name}"] = keys.digest(name, value)
        for path in query.tools:
            components[f"tool {path}"] = keys.digest_bytes(self.read_tool(query, path))
        if query.schema_file:
            components["schema"] = keys.digest_bytes(self.schema(query) or b"")
        return Definition(components, keys.digest(components))

    def validate(self, query: Query) -> None:
        """Raise ConfigError for the mistakes that are too slow to look for at every hit."""
        self.inputs(query)
        if query.per_file:
            from graft.per_file.measurers.match import Pattern

            self.selection(query)
            for _, pattern in query.match:
                Pattern(pattern, query.lines["match"])
            self._warn_of_absent_needs(query)
        if schema := self.schema(query):
            shaping.validator(schema, query.lines["schema"])
        if query.jq:
            try:
                jqlang.check(query.jq)
            except GraftError as error:
                raise ConfigError(f"{query.lines['jq']}: {error.cause}") from None

    def _warn_of_absent_needs(self, query: Query) -> None:
        """Name `needs` that HEAD lacks, if they lie uncommitted on the disk or if it has none."""
        if not query.needs or (query.name, True) in self._patterns_checked:
            return
        self._patterns_checked.add((query.name, True))
        with contextlib.suppress(RepositoryError):  # HEAD has no commit yet
            head, on_disk = self.repository.resolve("HEAD"), {}
            patterns = [each for each in query.needs if not each.startswith("!")]
            for pattern in patterns:
                alone = Inputs(query._replace(inputs=(pattern,)), self.prefix)
                if not alone.hasher.selects_any(self.repository, head):
                    paths = (f"{self.repository.root}/{path}" for path in alone.literal_paths)
                    on_disk[pattern] = any(map(os.path.lexists, paths))
            for pattern in (
                on_disk if len(on_disk) == len(patterns) else filter(on_disk.get, on_disk)
            ):
                self.reporter.warn(
                    f"{query.lines['needs']}: '{pattern}' in the needs of '{query.name}' matches "
                    "no file of HEAD, and each commit is measured with its own"
                )

    def read_tool(self, query: Query, path: str) -> bytes:
        try:
            return dependencies.read(os.path.join(self.directory, path), 1 << 30)
        except OSError as error:
            cause = f"{query.lines['tools']}: cannot read the tool '{path}': {error.strerror}"
            raise ConfigError(cause, "List single files under `cache.tools`.") from None

    def schema(self, query: Query) -> bytes | None:
        """Return the query's JSON Schema as JSON, whether it is inline or in a file."""
        if query.name in self.schemas:
            return self.schemas[query.name]
        if not (path := query.schema_file):
            return query.schema.encode() if query.schema else None
        try:
            if path.endswith((".yaml", ".yml")):
                return jsonio.dumps(nodes.read(path).data())
            return jsonio.compact(dependencies.read(path, nodes.MAX_BYTES))
        except ConfigError as error:
            why = error.cause
        except OSError as error:
            why = f"cannot read {files.display_path(path)}: {error.strerror}"
        except ValueError as error:
            why = f"{files.display_path(path)}: {error}"
        raise ConfigError(f"{query.lines['schema']}: bad schema: {why}")

    def inputs(self, query: Query) -> Inputs | None:
        if query.inputs and query.name not in self._inputs:
            self._inputs[query.name] = Inputs(query, self.prefix)
        return self._inputs.get(query.name)

    def selection(self, query: Query) -> FileSelection:
        if query.name not in self._selections:
            self._selections[query.name] = FileSelection(query, self.prefix)
        return self._selections[query.name]

    def hash_inputs(self, query: Query, commit: str, uncommitted: bool = False) -> str | None:
        """Return the digest of a commit's inputs, or None if the whole commit has to be the key.

        With `uncommitted`, the key has inputs from outside the commit, which then need have none.
        """
        if (inputs := self.inputs(query)) is None:
            return None
        digest, _, leak, _ = inputs.hasher.hash(self.repository, commit)
        if pattern := extended_glob(query):
            fault = f"have the extended glob '{pattern}', which is not supported"
        elif leak:
            fault = f"lack {leak[1]}, which a link makes into {leak[0]}"
        elif digest or (uncommitted and not query.setup):  # `setup` may build them anew
            self.warn_of_unused_patterns(query, wildcards=True)
            return digest or _NO_FILES
        elif any(map(self._is_ignored, inputs.literal_paths)):
            return None  # no mistake, but nothing in the commit stands for that file
        else:
            fault = "match no file of the commit"
        self.reporter.warn(
            f"{query.lines['inputs']}: the inputs of '{query.name}' {fault}, so every file that "
            "git does not ignore counts"
        )
        return None

    def _is_ignored(self, path: str) -> bool:
        """Return whether git ignores a path, be it a file or a directory."""
        if self.repository.root is None:
            return False
        ignores = Ignores(self.repository)
        return path in ignores or f"{path}/" in ignores

    def warn_of_unused_patterns(self, query: Query, wildcards: bool) -> None:
        """Name each pattern, with or without wildcards, that matches nothing at HEAD."""
        patterns = [each for each in query.inputs if not each.startswith("!")]
        if len(patterns) < 2 or (query.name, wildcards) in self._patterns_checked:
            return
        self._patterns_checked.add((query.name, wildcards))
        with contextlib.suppress(RepositoryError):  # HEAD has no commit yet
            head = self.repository.resolve("HEAD")
            for pattern in patterns:
                alone = Inputs(query._replace(inputs=(pattern,)), self.prefix)
                if wildcards == bool(alone.literal_paths):
                    continue
                if not alone.hasher.selects_any(self.repository, head) and not any(
                    os.path.lexists(f"{self.repository.root}/{path}") or self._is_ignored(path)
                    for path in alone.literal_paths
                ):
                    self.reporter.warn(
                        f"{query.lines['inputs']}: the input '{pattern}' of '{query.name}' matches "
                        "no committed file; correct it or remove it"
                    )

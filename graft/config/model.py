"""What graft.yaml defines.

Named tuples, because importing dataclasses would slow every Tab.
"""

from typing import NamedTuple

from graft.errors import ConfigError, suggest
from graft.system import files


class Query(NamedTuple):
    name: str
    lines: dict[str, str]  # key -> "graft.yaml:12", for errors that show only when it is used
    run: str = ""  # empty if it only composes
    description: str = ""
    shell: tuple[str, ...] = ("/bin/sh",)
    env: tuple[tuple[str, str], ...] = ()
    exit_codes: tuple[int, ...] = (0,)
    timeout: float = 300
    jq: str | None = None
    setup: str | None = None
    working_dir: str = ""
    compose: tuple[str, ...] = ()
    schema: str | None = None  # inline, as JSON
    schema_file: str | None = None
    keep: tuple[str, ...] = ()
    deterministic: bool = True
    ttl: float | None = None
    inputs: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    cache_env: tuple[str, ...] = ()

    @property
    def command(self) -> str:
        """What it does, for people."""
        return self.run or f"compose: {', '.join(self.compose)}"

    def shaping_fields(self) -> dict[str, object]:
        """Return the fields that shape the result, in order, except those at their default.

        Stored results are filed under a digest of these. Leaving defaults out keeps them valid
        when a release adds a field.
        """
        ignored = ("lines", "description", "timeout", "schema_file", "cache_env", "tools")
        return {
            field: value
            for field, value in self._asdict().items()
            if field not in ignored and value != self._field_defaults.get(field)
        }


class Check(NamedTuple):
    name: str
    where: str
    query: str
    value: str  # a jq program
    limits: dict[str, str]  # as written, so that 0.1 is exact and 2% is a share
    description: str

    @property
    def relative(self) -> bool:
        return "max_increase" in self.limits or "max_decrease" in self.limits


class Config(NamedTuple):
    path: str
    name: str | None
    queries: dict[str, Query]
    checks: dict[str, Check]

    def query(self, name: str) -> Query:
        if name in self.queries:
            return self.queries[name]
        if not self.queries:
            raise ConfigError(
                f"no state queries are defined in {files.display_path(self.path)}",
                "Add a `state:` section with queries to it, or run `graft init`.",
            )
        raise ConfigError(f"unknown query '{name}'", suggest(name, self.queries, "queries"))

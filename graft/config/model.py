"""What graft.yaml defines.

Named tuples, because importing dataclasses would slow every Tab.
"""

from typing import NamedTuple

from graft.errors import ConfigError, choices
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
                f"no state queries are defined in {files.shown(self.path)}",
                "Add a `state:` section with queries to it, or run `graft init`.",
            )
        raise ConfigError(f"unknown query '{name}'", choices(name, self.queries, "queries"))

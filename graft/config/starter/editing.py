"""Edit the text of graft.yaml, and keep its comments, its encoding and its line endings."""

import json
import os
import re

from graft.config import nodes, parse
from graft.config.model import Config
from graft.errors import ConfigError, suggest
from graft.system import files

_EMPTY_SECTION = r"^{} *:[ \t]*(\{{ *\}}|~|null)?[ \t]*(#[^\r\n]*)?(\r?\n|\Z)"
_OFFERED_QUERY = re.compile(r"^ +# ([\w-]+):\r?\n(?: +#   .*\n?)+", re.MULTILINE)
_OFFERED_CHECK = re.compile(r"^ +# [\w-]+: \{query: ([\w-]+),.*", re.MULTILINE)
_SHARED_KEYS = re.compile(r"^ +# +<<: [&*]([\w-]+)", re.MULTILINE)  # an anchor or its alias
_NO_OFFERS = "It has no offers. For fresh ones, move it away and run `graft init` again."


class ConfigText:
    """The text of a graft.yaml, which need not exist. Nothing is written before `save`."""

    def __init__(self, path: str) -> None:
        self._path, self._shown = path, files.display_path(path)
        raw = files.read(path, nodes.MAX_BYTES) if os.path.lexists(path) else b""
        self._encoding = json.detect_encoding(raw)
        self._text = self._saved = (
            files.read_text(path, nodes.MAX_BYTES, ConfigError) if raw else ""
        )

    def parse(self) -> Config:
        return parse(nodes.parse(self._text, self._path))

    def add(self, sections: dict[str, str]) -> None:
        """Fill the sections, which must be missing or empty."""
        if self.parse().queries:
            raise ConfigError(
                f"{self._shown} already has state queries, and is left as it is",
                "See them with `graft state list`.",
            )
        for key, body in sections.items():
            self._text = _with_section(self._text, key, body)
        try:
            self.parse().query("files")
        except ConfigError:
            whole = "".join(f"\n{key}:\n{body}" for key, body in sections.items())
            raise ConfigError(
                f"{self._shown} is laid out so that nothing can be appended to it",
                f"Add this by hand:{whole.rstrip()}",
            ) from None

    def enable(self, names: list[str]) -> list[str]:
        """Uncomment the named queries and their checks. Either may be uncommented already.

        Queries that share a run need each other, so this returns those that came with them.
        """
        offered = {found[1]: found[0] for found in _OFFERED_QUERY.finditer(self._text)}
        defined = self.parse().queries
        for name in names:
            if name not in offered and name not in defined:
                remedy = suggest(name, offered, "offers") if offered else _NO_OFFERS
                raise ConfigError(f"{self._shown} does not offer the query '{name}'", remedy)
        suites = {name: _SHARED_KEYS.findall(block) for name, block in offered.items()}
        wanted = [suites[name] for name in names if suites.get(name)]
        partners = [name for name in offered if suites[name] in wanted and name not in names]
        self._uncomment(_OFFERED_QUERY, names + partners)
        self._uncomment(_OFFERED_CHECK, names)
        try:
            enabled = self.parse()
            for name in names:
                enabled.query(name)
        except ConfigError as error:
            raise ConfigError(
                f"{self._shown} is left as it is, since uncommenting would give: {error.cause}",
                "Edit it by hand.",
            ) from None
        return partners

    def _uncomment(self, offers: re.Pattern[str], names: list[str]) -> None:
        def uncommented(found: re.Match[str]) -> str:
            return re.sub(r"(?m)^( +)# ", r"\1", found[0]) if found[1] in names else found[0]

        self._text = offers.sub(uncommented, self._text)

    def save(self) -> None:
        if self._text != self._saved:
            files.rewrite(self._path, self._text.encode(self._encoding))


def _with_section(old: str, key: str, body: str) -> str:
    newline = "\r\n" if "\r\n" in old else "\n"
    body = body.replace("\n", newline)
    if empty := re.search(_EMPTY_SECTION.format(key), old, re.MULTILINE):
        heading = f"{key}:{' ' + empty[2] if empty[2] else ''}{newline}"
        return old[: empty.start()] + heading + body + old[empty.end() :]
    gap = newline if old.endswith("\n") else newline + newline
    return f"{old and old + gap}{key}:{newline}{body}"

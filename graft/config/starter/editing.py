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

    def enable(self, names: list[str]) -> None:
        """Uncomment the named queries and their checks. Either may be uncommented already."""
        offered, defined = _OFFERED_QUERY.findall(self._text), self.parse().queries
        for name in names:
            if name not in offered and name not in defined:
                remedy = suggest(name, offered, "offers") if offered else _NO_OFFERS
                raise ConfigError(f"{self._shown} does not offer the query '{name}'", remedy)

        def uncomment(found: re.Match[str]) -> str:
            return re.sub(r"(?m)^( +)# ", r"\1", found[0]) if found[1] in names else found[0]

        self._text = _OFFERED_CHECK.sub(uncomment, _OFFERED_QUERY.sub(uncomment, self._text))
        try:
            enabled = self.parse()
            for name in names:
                enabled.query(name)
        except ConfigError as error:
            raise ConfigError(
                f"{self._shown} is left as it is, since uncommenting would give: {error.cause}",
                "Edit it by hand.",
            ) from None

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

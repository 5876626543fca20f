"""Match paths against a per-file query's `files` and `needs`."""

import functools

from graft.cache.inputs import Inputs, extended_glob
from graft.config import Query
from graft.errors import ConfigError
from graft.git.checkout.attribute_rules import is_attribute_file


class FileSelection:
    """All paths are from the repository's root."""

    def __init__(self, query: Query, prefix: str) -> None:
        self._files = _compile(query, "files", query.files or ("**",), prefix)
        self._needs = _compile(query, "needs", query.needs, prefix)
        self.is_measured, self.is_needed = self._files.matches, self._needs.matches
        self.may_match_below = functools.lru_cache(maxsize=1 << 16)(self._may_match_below)

    def matches(self, path: str) -> bool:
        return self.is_measured(path) or self.is_needed(path)

    def concerns(self, path: str) -> bool:
        """Return whether a change to a path can change the query's result."""
        return self.matches(path) or is_attribute_file(path)

    def _may_match_below(self, directory: str) -> bool:
        return self._files.may_match_below(directory) or self._needs.may_match_below(directory)


def _compile(query: Query, key: str, patterns: tuple[str, ...], prefix: str) -> Inputs:
    as_inputs = query._replace(inputs=patterns, lines={"inputs": query.lines.get(key, "")})
    if pattern := extended_glob(as_inputs):
        raise ConfigError(
            f"{query.lines[key]}: the extended glob '{pattern}' is not supported",
            "List each alternative as a pattern of its own.",
        )
    return Inputs(as_inputs, prefix)

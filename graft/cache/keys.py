"""What a result is filed under."""

from __future__ import annotations

import functools
import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from graft.config import Query
from graft.git.status import Change, Kind
from graft.system import jsonio

TREES, CONTENT = "trees", "content"

# Every other field of a query shapes its result. One at its default stays out of the digest, so
# that a field added by a later release leaves stored results valid.
_NOT_SHAPING = ("lines", "description", "timeout", "schema_file", "cache_env", "tools")

_DIGEST = re.compile("[0-9a-f]{32}")

Definition = dict[str, str]  # a part's name as the user knows it -> its digest


def digest(*values: object) -> str:
    return hashlib.sha256(jsonio.dumps(values)).hexdigest()[:32]


def digest_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def written_definition(query: Query, place: str) -> Definition:
    """The parts of the definition that graft.yaml itself settles."""
    parts = {"place": digest(place)}
    for field, value in query._asdict().items():
        if field not in _NOT_SHAPING and value != Query._field_defaults.get(field):
            parts[field] = digest(value)
    return parts


def shared_name(definition: str, content: str) -> str:
    return f"{CONTENT}/{digest(definition, content)}"


@dataclass
class Key:
    query: Query
    commit: str
    definition: str
    parts: Definition  # what `definition` is the digest of
    find_inputs: Callable[[Query], str | None]  # put off: a commit's own entry is found without it
    changes: Sequence[Change] = ()  # those that count

    @functools.cached_property
    def inputs(self) -> str | None:
        return self.find_inputs(self.query)

    @property
    def own_changes(self) -> list[Change]:
        """Without those that stand for a part's result of a tree, whose digest is their state."""
        parts = self.query.compose
        return [c for c in self.changes if c.path not in parts or not _DIGEST.fullmatch(c.state)]

    @property
    def dirty(self) -> bool:
        return any(change.kind not in (Kind.MISSING, Kind.UNVERIFIED) for change in self.changes)

    @property
    def incomplete(self) -> bool:
        return any(change.kind is Kind.MISSING for change in self.changes)

    @property
    def tree(self) -> str | None:
        """The digest of a tree that is not the commit's."""
        if not self.changes:
            return None
        return digest(self.definition, self.inputs or self.commit, list(map(tuple, self.changes)))

    @property
    def name(self) -> str:
        """The entry's name in its query's folder."""
        return f"{TREES}/{self.tree}" if self.changes else self.commit

    @property
    def shared_name(self) -> str | None:
        """A second name, for other commits, or for when a variable or tool changes back."""
        if self.changes or not (self.inputs or self.query.cache_env or self.query.tools):
            return None
        return shared_name(self.definition, self.inputs or self.commit)

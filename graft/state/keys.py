"""What a result is filed under."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from graft import jsonio
from graft.config import Query
from graft.git.status import Change, Kind

# The fields of a query that shape its result. One at its default stays out of the digest, so
# that a field added by a later release leaves stored results valid.
_SHAPING = ("name", "run", "shell", "env", "exit_codes", "jq", "setup", "deterministic")

Definition = dict[str, str]  # a part's name as the user knows it -> its digest


def digest(*values: object) -> str:
    return hashlib.sha256(jsonio.dumps(values)).hexdigest()[:32]


def definition_of(query: Query, place: str) -> Definition:
    parts = {"place": digest(place)}
    for field in _SHAPING:
        if (value := getattr(query, field)) != Query._field_defaults.get(field):
            parts[field] = digest(value)
    return parts


class Key(NamedTuple):
    query: Query
    commit: str
    definition: str
    changes: Sequence[Change] = ()  # those that count

    @property
    def dirty(self) -> bool:
        return any(change.kind not in _NOT_EDITS for change in self.changes)

    @property
    def incomplete(self) -> bool:
        return any(change.kind is Kind.MISSING for change in self.changes)

    @property
    def tree(self) -> str | None:
        """The digest of a tree that is not the commit's."""
        changes = [tuple(change) for change in self.changes]
        return digest(self.definition, self.commit, changes) if changes else None


_NOT_EDITS = (Kind.MISSING, Kind.UNVERIFIED)

"""Compute the key that a result is stored under.

A commit's result is named after the commit. The result of a dirty tree is named after a digest of
the definition, the commit (or its inputs) and every change that counts: see `Key.tree`.

Each byte that goes into a digest here is part of the stored format. Changing one turns stored
results into misses, which tests/cache/test_stored_digests.py guards against.
"""

import functools
import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from graft.cache.entry import Metadata
from graft.config import Query
from graft.git.status.changes import (
    Change,
    ChangeKind,
    Content,
    Marker,
    Staged,
    State,
    SubmoduleHead,
    Unhashed,
)
from graft.system import jsonio

_KINDS = {
    ChangeKind.STAGED: "staged",
    ChangeKind.EDITED: "edited",
    ChangeKind.UNTRACKED: "untracked",
    ChangeKind.HIDDEN: "unseen",
    ChangeKind.MISSING: "missing",
    ChangeKind.UNVERIFIED: "unverified",
}
_MARKERS = {
    Marker.DELETED: "deleted",
    Marker.NESTED_REPOSITORY: "repository",
    Marker.SPARSE: "outside the sparse checkout",
    Marker.LFS_POINTER: "an LFS pointer",
    Marker.EMPTY_SUBMODULE: "a submodule that is not checked out",
}


def digest(*values: object) -> str:
    return digest_bytes(jsonio.dumps(values))


def digest_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


class Definition(NamedTuple):
    """Everything besides the tree that shapes a query's result."""

    components: dict[str, str]  # a name for messages, such as "run" or "tool x.sh" -> its digest
    digest: str


def definition(
    query: Query, prefix: str, crlf_setting: str | None, attributes: bytes = b""
) -> Definition:
    """Return the definition that graft.yaml and git's settings give a query."""
    components = {"place": digest(prefix)}
    components |= {field: digest(value) for field, value in query.shaping_fields().items()}
    if crlf_setting:
        components[crlf_setting] = digest(crlf_setting)
    if attributes:
        components["attributes"] = digest_bytes(attributes)
    return Definition(components, digest(components))


class Fingerprint(NamedTuple):
    """The stored form of one way in which a tree differs from its commit."""

    name: str  # a path, or the name of a composed query's part
    kind: str
    state: str


# Marks the key of a result whose run left files that nobody is known to have written.
PROVISIONAL = Fingerprint("", "provisional", "")


def index_fingerprint(content: str) -> Fingerprint:
    """Return the fingerprint of what is staged, given its draft commit or its inputs' digest."""
    return Fingerprint("", "index", content)


def fingerprint(change: Change) -> Fingerprint:
    return Fingerprint(change.path, _KINDS[change.kind], _serialise(change.state))


def fingerprints(changes: Iterable[Change]) -> list[Fingerprint]:
    return sorted(map(fingerprint, changes))


def part_fingerprints(parts: Iterable[Metadata]) -> list[Fingerprint]:
    """Return a fingerprint for each part of a composed query whose result is of a dirty tree."""
    found = []
    for part in parts:
        kind = (
            ChangeKind.EDITED
            if part.dirty
            else ChangeKind.MISSING
            if part.incomplete
            else ChangeKind.UNVERIFIED
        )
        if part.tree:
            found.append(Fingerprint(part.query_name, _KINDS[kind], part.tree))
    return found


def _serialise(state: State) -> str:
    match state:
        case Staged(mode, id, conflicted, intent_to_add):
            return f"{mode:o} {id}" + " conflicted" * conflicted + " intended" * intent_to_add
        case Content(type, sha256):
            return f"{type} {sha256}"
        case Unhashed(signature):
            return f"status {signature}"
        case SubmoduleHead(id):
            return f"commit {id}"
        case Marker():
            return _MARKERS[state]


def content_name(definition: str, content: str) -> str:
    return f"content/{digest(definition, content)}"


@dataclass
class Key:
    query: Query
    commit: str
    definition: Definition
    hash_inputs: Callable[[], str | None]  # called late: a commit's own entry is found without it
    differences: Sequence[Fingerprint] = ()

    @functools.cached_property
    def inputs(self) -> str | None:
        """The digest of the commit's `cache.inputs`, if they can stand for the commit."""
        return self.hash_inputs()

    @property
    def incomplete(self) -> bool:
        return any(each.kind == _KINDS[ChangeKind.MISSING] for each in self.differences)

    @property
    def tree(self) -> str | None:
        """The digest of a tree that differs from its commit, or None for the commit itself."""
        if not self.differences:
            return None
        rows = list(map(tuple, self.differences))
        return digest(self.definition.digest, self.inputs or self.commit, rows)

    @property
    def name(self) -> str:
        """The entry's name in its query's directory."""
        return f"trees/{self.tree}" if self.differences else self.commit

    @property
    def content_name(self) -> str | None:
        """A second name, found from other commits and after a variable or a tool changes back."""
        if self.differences or not (self.inputs or self.query.cache_env or self.query.tools):
            return None
        return content_name(self.definition.digest, self.inputs or self.commit)

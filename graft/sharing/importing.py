"""Take results that were computed elsewhere into the cache, without making it worse."""

import contextlib
import os
import re
import time
from typing import Literal

from graft.cache import keys
from graft.cache.entry import WORKTREE, Result, metadata_in
from graft.config import Query
from graft.errors import GraftError
from graft.query import explain_miss
from graft.query.evaluation import Evaluation
from graft.query.project import Site
from graft.system import jsonio, times

# All that travels, with its type. None of it tells of the machine.
_FIELDS = {
    "query_name": str,
    "commit_hash": str,
    "timestamp": str,
    "command": str,
    "deterministic": bool,
    "dirty": bool,
    "ran": str,
    "format": int,
    "definition": str,
    "expires": str,
    "inputs": str,
    "checksum": str,
}
_OPTIONAL = ("expires", "inputs")

Fate = Literal["pulled", "present", "unusable"]


def may_travel(metadata: dict[str, object]) -> bool:
    """Whether it is an unexpired result of a whole commit, from a worktree."""
    whole = metadata.get("dirty") is False and not {"tree", "incomplete"} & metadata.keys()
    fresh = "expires" not in metadata or (times.moment(metadata["expires"]) or 0) > time.time()
    return whole and fresh and metadata.get("ran") == WORKTREE


def packed(result: Result) -> bytes:
    metadata = {field: result.metadata[field] for field in _FIELDS if field in result.metadata}
    return b"".join(Result(metadata, result.json).envelope()) + b"\n"


def unpacked(entry: bytes) -> Result:
    """Raises ValueError unless it is in every way what `packed` makes."""
    result = Result.read(entry)
    metadata = result.metadata
    for field, kind in _FIELDS.items():
        if type(metadata.get(field)) is not kind and (field in metadata or field not in _OPTIONAL):
            raise ValueError(f"its {field} is malformed")
    if metadata.keys() - _FIELDS.keys() or not re.fullmatch(
        "[0-9a-f]{40}", metadata["commit_hash"]
    ):
        raise ValueError("its metadata is malformed")
    if not re.fullmatch(r"[0-9T:Z-]{20}", metadata["timestamp"]):
        raise ValueError("its timestamp is malformed")
    if jsonio.compact(result.json) != result.json:
        raise ValueError("its data is not in the stored form")
    return result


def adopt(site: Site, query: Query, result: Result, comparable: bool = False) -> Fate:
    """Parts must come before what is composed of them.

    If `comparable`, it also takes the place of a result of a run in place.
    """
    metadata, cache = result.metadata, site.cache
    evaluation = Evaluation.of_cache(site, metadata["commit_hash"], comparable)
    try:
        key = evaluation.key(query)
    except GraftError:
        return "unusable"
    if key.definition != metadata["definition"] or query.ttl == 0 or not may_travel(metadata):
        return "unusable"
    path = cache.path(query.name, key.name)
    shared, by_inputs = None, {}
    if "inputs" in metadata and query.inputs:
        shared = cache.path(query.name, keys.shared_name(key.definition, metadata["inputs"]))
        by_inputs = metadata_in(shared)
    measured_here = may_travel(by_inputs) and "pulled" not in by_inputs
    with contextlib.suppress(GraftError):
        if (measured_here or os.path.lexists(path)) and evaluation.lookup(key):
            return "present"
    if not cache.write(path, result):
        return "present"
    if shared and not may_travel(by_inputs):
        cache.write(shared, result)
    explain_miss.remember(site, key, result)
    return "pulled"

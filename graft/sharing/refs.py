"""Share the results of commits through git."""

import contextlib
import graphlib
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from graft.cache import keys
from graft.cache.entry import Result
from graft.config import Query
from graft.errors import GraftError
from graft.git import notes, remotes
from graft.git.notes import Listing
from graft.query.project import Site
from graft.sharing import importing
from graft.system import text

# FORMAT/QUERY/CO/MMIT-DEFINITION, where QUERY is a digest of its place and name.
_LAYOUT = re.compile(r"v1/[0-9a-f]{16}/[0-9a-f]{2}/[0-9a-f]{38}-[0-9a-f]{32}")
_WARNINGS = 5


class Pulled(NamedTuple):
    pulled: int
    present: int  # the cache had a valid result already
    unusable: int  # expired, or of another definition
    malformed: int


def push(site: Site, remote_name: str | None) -> int:
    """With no remote, only the local refs are written. Returns how many results are new there."""
    if remote_name is None:
        return _record(site, notes.tips(site.repository))[0]
    with remotes.connect(site.repository, remote_name) as remote:
        theirs = remote.fetch(as_pusher=True)
        count, ref, superseded = _record(site, theirs)
        if ref and ref not in theirs:
            remote.add(ref)
        remote.delete(name for name in superseded if name in theirs and name != ref)
    return count


def pull(site: Site, remote_name: str | None) -> Pulled:
    if remote_name is not None:
        with remotes.connect(site.repository, remote_name) as remote:
            remote.fetch()
        notes.drop_superseded(site.repository)
    shelves = _shelves(site)
    by_query: dict[str, dict[str, list[notes.Blob]]] = {}
    for listing, _ in shelves.values():
        for path, blob in listing.items():
            versions = by_query.setdefault(path.split("/")[1], {}).setdefault(path, [])
            if blob not in versions:
                versions.append(blob)
    counts: Counter[str] = Counter()
    queries = site.config.queries
    parts = {name: query.compose for name, query in queries.items()}
    for name in graphlib.TopologicalSorter(parts).static_order():
        for path, versions in by_query.get(_folder(site, name), {}).items():
            results = []
            for blob in versions:
                try:
                    results.append(_read(site, queries[name], path, blob))
                except ValueError as error:
                    counts["malformed"] += 1
                    if counts["malformed"] <= _WARNINGS:
                        site.listener.warn(f"skipping the shared result {path}: {error}")
            if results:
                newest = max(results, key=lambda result: result.metadata["timestamp"])
                newest.metadata["pulled"] = True
                counts[importing.adopt(site, queries[name], newest)] += 1
    if counts["present"] and not counts["pulled"] and site.cache.refused:
        raise GraftError(f"nothing was pulled, as the cache at {site.cache.root} cannot be written")
    return Pulled(*(counts[fate] for fate in Pulled._fields))


def _folder(site: Site, name: str) -> str:
    return keys.digest(site.place, name)[:16]


def _path(site: Site, result: Result) -> str:
    name, commit, definition = map(result.metadata.get, ("query_name", "commit_hash", "definition"))
    return f"v1/{_folder(site, str(name))}/{str(commit)[:2]}/{str(commit)[2:]}-{definition}"


def _read(site: Site, query: Query, path: str, blob: notes.Blob) -> Result:
    result = importing.unpacked(notes.read(site.repository, blob))
    if _path(site, result) != path or result.metadata["query_name"] != query.name:
        raise ValueError("it is filed under another query, commit or definition")
    return result


def _shelves(site: Site) -> dict[str, tuple[Listing, bool]]:
    """Commit -> its files, and whether they are all that it holds."""
    found = {}
    for ref, tip in notes.tips(site.repository).items():
        if tip not in found:
            listing, others = notes.listing(site.repository, tip, _LAYOUT, depth=3)
            found[tip] = listing, not others
            if others:
                count = text.plural(others, "note")
                site.listener.warn(f"skipping {count} in {ref}: malformed, or of a later format")
    return found


def _record(site: Site, theirs: dict[str, str]) -> tuple[int, str | None, list[str]]:
    """Merge the cache and all refs into one ref. Returns how many results `theirs` lack, that
    ref, and the refs that it makes needless: not those that hold what this release cannot read."""
    repository, shelves = site.repository, _shelves(site)
    files: Listing = {}
    for path, blob in (item for listing, _ in shelves.values() for item in listing.items()):
        if (other := files.setdefault(path, blob)) != blob and _made(site, blob) > _made(
            site, other
        ):
            files[path] = blob
    for result in _shareable(site):
        path, entry = _path(site, result), importing.packed(result)
        if len(entry) > notes.LARGEST:
            name, limit = result.metadata["query_name"], f"{notes.LARGEST >> 20} MiB"
            site.listener.warn(f"not sharing results of '{name}' larger than {limit}")
        elif path not in files or _replaces(site, result, entry, files[path]):
            files[path] = notes.add_blob(repository, entry)
    if not files:
        return 0, None, []
    old = {ref: tip for ref, tip in notes.tips(repository).items() if shelves.get(tip, (0, 0))[1]}
    known = {item for tip in theirs.values() if tip in shelves for item in shelves[tip][0].items()}
    superseded = [ref for ref, tip in old.items() if notes.is_fixed(ref, tip)]
    return len(files.items() - known), notes.supersede(repository, old, files), superseded


def _shareable(site: Site) -> Iterator[Result]:
    for name in site.config.queries:
        for path, metadata in site.cache.entries(name):
            own = path == site.cache.path(name, str(metadata.get("commit_hash")))
            if own and importing.may_travel(metadata) and (result := site.cache.read(path)):
                yield result


def _replaces(site: Site, result: Result, entry: bytes, shared: notes.Blob) -> bool:
    """The later one wins and, within one second, the one that was computed here."""
    if shared == notes.blob_id(entry):
        return False
    ours, theirs = str(result.metadata["timestamp"]), _made(site, shared)
    return ours > theirs or (ours == theirs and "pulled" not in result.metadata)


def _made(site: Site, blob: notes.Blob) -> str:
    """When a shared result was computed; a malformed one is older than all."""
    with contextlib.suppress(ValueError):
        return str(importing.unpacked(notes.read(site.repository, blob)).metadata["timestamp"])
    return ""

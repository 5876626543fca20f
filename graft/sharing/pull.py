"""Fetch shared results, and import those that match today's definitions."""

import contextlib
import graphlib
from collections import Counter
from typing import NamedTuple

from graft.cache.entry import Result
from graft.config import Query
from graft.errors import ConfigError, GraftError
from graft.git.remote import remotes, shared_refs
from graft.git.remote.shared_refs import Blob
from graft.query import evaluation
from graft.query.evaluation import CACHED_ONLY
from graft.query.project import Project
from graft.sharing import file_values, importing, layout, packs

_MAX_WARNINGS = 5


class Pulled(NamedTuple):
    pulled: int
    present: int  # the cache had a valid result already
    unusable: int  # expired, or of another definition
    malformed: int


def pull(project: Project, remote_name: str | None) -> Pulled:
    """Import the results of a remote or, without one, of the local shared refs."""
    if remote_name is not None:
        with remotes.connect(project.repository, remote_name) as remote:
            remote.fetch()
        shared_refs.drop_superseded(project.repository)
    by_query: dict[str, dict[str, dict[Blob, None]]] = {}  # folder -> path -> its versions
    files: shared_refs.Listing = {}
    for contents in layout.read_refs(project).values():
        files |= contents.files
        for path, blob in contents.files.items():
            by_query.setdefault(path.split("/")[1], {}).setdefault(path, {})[blob] = None
    counts: Counter[str] = Counter()

    def skip(path: str, error: ValueError) -> None:
        counts["malformed"] += 1
        if counts["malformed"] <= _MAX_WARNINGS:
            project.reporter.warn(f"skipping the shared result {path}: {error}")

    queries = project.config.queries
    parts = {name: query.compose for name, query in queries.items()}
    for name in graphlib.TopologicalSorter(parts).static_order():
        if queries[name].per_file and packs.folder_of(project, name) in by_query:
            try:
                counts.update(file_values.import_from(project, queries[name], files, skip))
            except ConfigError as error:
                project.reporter.warn(f"skipping the shared values of '{name}': {error.cause}")
        for path, versions in by_query.get(layout.query_folder(project, name), {}).items():
            results = []
            for blob in versions:
                try:
                    results.append(_read(project, name, path, blob))
                except ValueError as error:
                    skip(path, error)
            if results:
                newest = max(results, key=lambda result: result.metadata.timestamp)
                counts[_import(project, queries[name], newest)] += 1
    if counts["present"] and not counts["pulled"] and project.cache.write_failed:
        root = project.cache.root
        raise GraftError(f"nothing was pulled, as the cache at {root} cannot be written")
    return Pulled(*(counts[outcome] for outcome in Pulled._fields))


def _import(project: Project, query: Query, result: Result) -> str:
    """Import a result, unless it is a sum that the stored values contradict."""
    if query.per_file:
        with contextlib.suppress(GraftError):
            own = evaluation.answer(project, query.name, result.metadata.commit_hash, CACHED_ONLY)
            if own.metadata.definition == result.metadata.definition and own.json != result.json:
                return "present"
    return importing.import_result(project, query, result)


def _read(project: Project, name: str, path: str, blob: Blob) -> Result:
    metadata, data, _ = layout.decode(shared_refs.read(project.repository, blob))
    if layout.path_of(project, metadata) != path or metadata.query_name != name:
        raise ValueError("it is filed under another query, commit or definition")
    return Result(metadata._replace(pulled=True), data)

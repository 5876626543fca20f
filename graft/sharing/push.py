"""Merge the cache's results and all shared refs into one new ref, and push that."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from graft.cache.entry import Result
from graft.errors import ConfigError
from graft.git.remote import remotes, shared_refs
from graft.git.remote.shared_refs import MAX_BLOB, Blob
from graft.query.old_entries import names_a_worktree, names_root
from graft.query.project import Project
from graft.sharing import file_values, importing, layout, packs


class _Merged(NamedTuple):
    new_results: int  # those that the remote lacks
    ref: str | None
    superseded: list[str]  # never a ref that holds files which this release cannot read


def push(project: Project, remote_name: str | None) -> int:
    """Return how many results were new to the remote. Without one, only write the local refs."""
    if remote_name is None:
        return _merge(project, shared_refs.tips(project.repository)).new_results
    with remotes.connect(project.repository, remote_name) as remote:
        theirs = remote.fetch(as_pusher=True)
        count, ref, superseded = _merge(project, theirs)
        if ref and ref not in theirs:
            remote.add(ref)
        remote.delete(name for name in superseded if name in theirs and name != ref)
    return count


def _merge(project: Project, theirs: dict[str, str]) -> _Merged:
    repository, refs = project.repository, layout.read_refs(project)
    files: shared_refs.Listing = {}
    for path, blob in (item for contents in refs.values() for item in contents.files.items()):
        other = files.setdefault(path, blob)
        if other != blob and _timestamp(project, blob) > _timestamp(project, other):
            files[path] = blob
    for result in _shareable_results(project):
        path, content = layout.path_of(project, result.metadata), layout.encode(result)
        if len(content) > MAX_BLOB:
            name, limit = result.metadata.query_name, f"{MAX_BLOB >> 20} MiB"
            project.reporter.warn(f"not sharing results of '{name}' larger than {limit}")
        elif path not in files or _replaces(project, result, content, files[path]):
            files[path] = shared_refs.add_blob(repository, content)
    known = {item for tip in theirs.values() if tip in refs for item in refs[tip].files.items()}
    count = _add_values(project, files, dict(known))
    if not files:
        return _Merged(0, None, [])
    tips = shared_refs.tips(repository).items()
    old = {ref: tip for ref, tip in tips if tip in refs and refs[tip].understood}
    superseded = [ref for ref, tip in old.items() if shared_refs.made_by_graft(ref, tip)]
    ref = shared_refs.supersede(repository, old, files)
    folders = {packs.folder_of(project, name) for name in project.config.queries}
    count += sum(path.split("/")[1] not in folders for path, _ in files.items() - known)
    return _Merged(count, ref, superseded)


def _add_values(project: Project, files: shared_refs.Listing, theirs: shared_refs.Listing) -> int:
    count = 0
    for query in project.config.queries.values():
        try:
            count += file_values.add_to(project, query, files, theirs) if query.per_file else 0
        except ConfigError as error:
            project.reporter.warn(f"not sharing the values of '{query.name}': {error.cause}")
    return count


def _shareable_results(project: Project) -> Iterator[Result]:
    cache, root = project.cache, project.definitions.checkout
    for name in project.config.queries:
        for path, metadata in cache.entries(name):
            if metadata and path == cache.path(name, metadata.commit_hash):
                result = importing.is_shareable(metadata) and cache.read(name, metadata.commit_hash)
                if result and not (names_a_worktree(result) or names_root(result, root)):
                    yield result


def _replaces(project: Project, result: Result, content: bytes, shared: Blob) -> bool:
    """Return whether a result is newer than a shared one. In a tie, one computed here wins."""
    if shared == shared_refs.blob_id(content):
        return False
    ours, theirs = result.metadata.timestamp, _timestamp(project, shared)
    return ours > theirs or (ours == theirs and not result.metadata.pulled)


def _timestamp(project: Project, blob: Blob) -> str:
    """Return when a shared result was computed. A malformed one counts as the oldest."""
    with contextlib.suppress(ValueError):
        return layout.decode(shared_refs.read(project.repository, blob)).metadata.timestamp
    return ""

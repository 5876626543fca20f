"""Find a stored result for a request, among the entries that may hold one."""

from collections.abc import Iterator
from dataclasses import replace

from graft.cache.entry import Result
from graft.cache.keys import PROVISIONAL, Key, fingerprints
from graft.cache.store import in_place_name
from graft.fastpath import dependencies
from graft.query import explain_miss, validity
from graft.query.project import Project
from graft.query.subject import Request


def lookup(project: Project, request: Request) -> Result | None:
    cache, query = project.cache, request.query
    for key, name, provisional in candidates(request):
        result = cache.read(query.name, name)
        if result is None or not validity.is_valid(project, result, key, request.subject):
            continue
        if provisional:
            project.reporter.hint("untracked files were written during the run of this result")
        if (end := validity.end_of_use(query, result.metadata, request.subject)) is not None:
            dependencies.expire_at(end)
        if project.reporter.verbose:
            project.reporter.explain(f"{query.name}: hit: {explain_miss.why_hit(key, result)}")
        if result.metadata.commit_hash != key.commit:
            result = result._replace(metadata=result.metadata._replace(commit_hash=key.commit))
        if name not in (key.name, in_place_name(key.name)):  # found by content, so file it here too
            cache.write(query.name, key.name, result)
        return result
    return None


def candidates(request: Request) -> Iterator[tuple[Key, str, bool]]:
    """Yield each key and entry name that the result may have, and whether it is provisional."""
    for key, provisional in _keys(request):
        for name in _names(key):
            yield key, name, provisional
            if not request.subject.isolated:
                yield key, in_place_name(name), provisional


def _names(key: Key) -> Iterator[str]:
    yield key.name
    if name := key.content_name:  # which costs more to work out
        yield name


def _keys(request: Request) -> Iterator[tuple[Key, bool]]:
    key, tree = request.key, request.tree
    yield key, False
    if tree and request.subject.accepts_provisional:
        yield replace(key, differences=[*fingerprints(request.changes), PROVISIONAL]), True

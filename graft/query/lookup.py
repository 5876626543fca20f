"""Find a stored result for a request. `is_valid` alone decides whether one may be used."""

import time
from collections.abc import Iterator
from dataclasses import replace

from graft.cache import checkout_path, inputs
from graft.cache.entry import COMPARABLE, Result
from graft.cache.keys import PROVISIONAL, Key, fingerprints
from graft.fastpath import dependencies
from graft.git import linked
from graft.git.checkout import submodules
from graft.query import explain_miss
from graft.query.command import shell_errors
from graft.query.in_place.byproducts import has_legacy_leftovers
from graft.query.project import Project
from graft.query.subject import Request, Subject


def is_valid(
    project: Project, result: Result, key: Key, subject: Subject, provisional: bool
) -> bool:
    """Return whether a stored result is what running the query now would give."""
    stored, query = result.metadata, key.query
    if subject.scan and subject.scan.error:
        return False
    if stored.definition != key.definition.digest or stored.tree != key.tree:
        return False
    if stored.commit_hash != key.commit and (key.inputs is None or stored.inputs != key.inputs):
        return False
    # An earlier release may have misread [ or ( in the inputs, and copied this from another commit.
    if stored.inputs and inputs.may_be_misread(query.inputs) and stored.inputs != key.inputs:
        return False
    if subject.isolated and stored.ran not in COMPARABLE:
        return False
    if stored.ran not in COMPARABLE and not stored.verified:  # an earlier release ran it in place
        if not provisional and has_legacy_leftovers(project.cache, query.name):
            return False
        if shell_errors.lacks_program(query) or _names_another_checkout(project, result):
            return False
    if checkout_path.names_a_worktree(result):
        return False
    if stored.missing and any(
        submodules.is_available(project.repository, *each) for each in stored.missing.items()
    ):
        return False
    if query.ttl is None:
        return True
    # More time left than the ttl allows means that the clock was set back.
    return query.ttl > 0 and 0 < stored.expires_at - time.time() <= query.ttl + 1


def lookup(project: Project, request: Request) -> Result | None:
    cache, query = project.cache, request.query
    for key, name, provisional in candidates(request):
        result = cache.read(query.name, name)
        if result is None or not is_valid(project, result, key, request.subject, provisional):
            continue
        if provisional:
            project.reporter.hint("untracked files were written during the run of this result")
        if query.ttl:
            dependencies.expire_at(result.metadata.expires_at)
        if project.reporter.verbose:
            project.reporter.explain(f"{query.name}: hit: {explain_miss.why_hit(key, result)}")
        if result.metadata.commit_hash != key.commit:
            result = result._replace(metadata=result.metadata._replace(commit_hash=key.commit))
        if name != key.name:  # found by content, so store it under this commit too
            cache.write(query.name, key.name, result)
        return result
    return None


def candidates(request: Request) -> Iterator[tuple[Key, str, bool]]:
    """Yield each key and entry name that the result may have, and whether it is provisional."""
    for key, provisional in _keys(request):
        yield key, key.name, provisional
        if name := key.content_name:
            yield key, name, provisional


def _keys(request: Request) -> Iterator[tuple[Key, bool]]:
    key, tree = request.key, request.tree
    yield key, False
    if tree and request.subject.accepts_provisional:
        yield replace(key, differences=[*fingerprints(request.changes), PROVISIONAL]), True
        if (old := tree.written_files.legacy_differences(key.commit, tree.relevant)) is not None:
            yield replace(key, differences=old), True


def _names_another_checkout(project: Project, result: Result) -> bool:
    if b"/" not in result.json:
        return False
    repository = project.repository
    dependencies.track(f"{repository.common_dir}/worktrees")
    roots = {repository.common_dir.removesuffix("/.git")}
    roots.update(each.path for each in linked.every(repository))
    return any(checkout_path.names_root(result, root) for root in roots - {repository.root or ""})

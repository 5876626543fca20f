"""Words for why a lookup was a hit or a miss."""

import contextlib
from typing import Any

from graft.cache.entry import Result, metadata_in
from graft.cache.keys import Key
from graft.errors import RepositoryError
from graft.git import trees
from graft.query.project import Site
from graft.system import text


def remember(site: Site, key: Key, result: Result) -> None:
    """Note what this run rested on, to compare the next miss with."""
    run = {
        "last_updated": result.metadata["timestamp"],
        "commit": key.commit,
        "definition": key.parts,
        "changes": [change.path for change in key.changes[:100]],
    }
    site.cache.record_run(key.query.name, run)


def source(key: Key, result: Result) -> str:
    metadata = result.metadata
    subject = f"commit {metadata['commit_hash'][:7]}"
    if key.changes:
        subject += " with the same changes"
    if metadata["commit_hash"] != key.commit:
        subject += ", which has the same inputs,"
    return f"cached for {subject} at {metadata['timestamp']} ({metadata['ran']})"


def why(site: Site, key: Key) -> str:
    if key.query.ttl == 0:
        return "its ttl is 0"
    for name in filter(None, (key.name, key.shared_name)):
        stored = metadata_in(site.cache.path(key.query.name, name))
        if stored.get("definition") == key.definition and "expires" in stored:
            return f"its ttl expired at {stored['expires']}"
    last = site.cache.last_runs().get(key.query.name)
    reasons = []
    if isinstance(last, dict) and isinstance(then := last.get("definition"), dict):
        if changed := [part for part in key.parts | then if key.parts.get(part) != then.get(part)]:
            reasons.append(f"the definition changed: {text.brief_list(changed)}")
        if changed := _changed_inputs(site, key, last):
            reasons.append(f"inputs changed since the last run: {text.brief_list(changed)}")
    if paths := sorted({change.path for change in key.own_changes}):
        subject = "inputs differ" if key.inputs else "the working tree differs"
        reasons.append(f"{subject} from HEAD: {text.brief_list(paths)}")
    return "; ".join(reasons) or f"no result for commit {key.commit[:7]}"


def _changed_inputs(site: Site, key: Key, last: dict[str, Any]) -> list[str]:
    inputs = site.inputs(key.query)
    if inputs is None:
        return []
    paths = set(map(str, last.get("changes", ()))) - {change.path for change in key.changes}
    with contextlib.suppress(RepositoryError):
        paths.update(trees.changed_paths(site.repository, str(last.get("commit")), key.commit))
    return sorted(filter(inputs.matches, paths))

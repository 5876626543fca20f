"""Words for why a lookup was a hit or a miss."""

from graft import text
from graft.state.keys import Key
from graft.state.result import Result
from graft.state.site import Site


def remember(site: Site, key: Key, result: Result) -> None:
    """Note what this run rested on, to compare the next miss with."""
    run = {
        "last_updated": result.metadata["timestamp"],
        "commit": key.commit,
        "definition": site.definition(key.query),
    }
    site.cache.record_run(key.query.name, run)


def source(key: Key, result: Result) -> str:
    subject = f"commit {key.commit[:7]}" + " with the same changes" * bool(key.changes)
    return f"cached for {subject} at {result.metadata['timestamp']} ({result.metadata['ran']})"


def why(site: Site, key: Key) -> str:
    last = site.cache.last_runs().get(key.query.name)
    reasons = []
    if isinstance(last, dict) and isinstance(then := last.get("definition"), dict):
        now = site.definition(key.query)
        if changed := [part for part in now | then if now.get(part) != then.get(part)]:
            reasons.append(f"the definition changed: {text.some(changed)}")
    if key.changes:
        paths = sorted({change.path for change in key.changes})
        reasons.append(f"the working tree differs from HEAD: {text.some(paths)}")
    return "; ".join(reasons) or f"no result for commit {key.commit[:7]}"

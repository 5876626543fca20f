"""Know a task of a tasks.md by its text, since its label changes when others come and go."""

from collections.abc import Collection

from graft.work import checklist

Texts = dict[str, str]  # id -> description, in the file's order


def moves(before: Texts, now: Texts, precious: Collection[str]) -> dict[str, str]:
    """Old id -> new id, within one file. Equal texts pair up in their order.

    Where tasks have moved, a `precious` one is also followed through a small edit of its text.
    """
    old, new = _by_gist(before), _by_gist(now)
    pairs = {
        source: target
        for gist, ids in old.items()
        if len(ids) == len(new.get(gist, ()))
        for source, target in zip(ids, new[gist], strict=True)
    }
    if any(source != target for source, target in pairs.items()):
        taken = set(pairs.values())
        free = {id: text for id, text in now.items() if id not in taken}
        for source in (id for id in before if id in precious and id not in pairs):
            if target := closest(source, before[source], free):
                pairs[source] = target
                del free[target]
    return {source: target for source, target in pairs.items() if source != target}


def closest(id: str, text: str, candidates: Texts) -> str | None:
    """The one with the same or nearly the same text; of several, the one with this id."""
    import difflib

    by_gist = _by_gist(candidates)
    for gist in difflib.get_close_matches(_gist(text), by_gist, 1, cutoff=0.8):
        return id if id in by_gist[gist] else by_gist[gist][0]
    return None


def _by_gist(texts: Texts) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for id, text in texts.items():
        found.setdefault(_gist(text), []).append(id)
    return found


def _gist(text: str) -> str:
    return checklist.without_needs(text)[:500]

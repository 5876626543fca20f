"""Know a task of a tasks.md by its text, since its label changes when others come and go."""

import re

from graft.work import checklist

Texts = dict[str, str]  # id -> description, in the file's order


def moves(before: Texts, now: Texts) -> dict[str, str]:
    """Old id -> new id. Equal texts pair up in their order, if there are as many as before."""
    old, new = by_gist(before), by_gist(now)
    return {
        source: target
        for key, ids in old.items()
        if len(ids) == len(new.get(key, ()))
        for source, target in zip(ids, new[key], strict=True)
        if source != target
    }


def by_gist(texts: Texts) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for id, text in texts.items():
        found.setdefault(gist(id, text), []).append(id)
    return found


def gist(id: str, text: str) -> str:
    """Its change and its words. Anything looser would take like tasks for each other."""
    words = re.findall(r"\w+", checklist.without_needs(text).casefold())
    return f"{id.partition('/')[0]}/{' '.join(words)}"

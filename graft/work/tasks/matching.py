"""Recognise the same task in two versions of a plan, although its label may have changed.

Two tasks are the same if they have the same words. A looser match would confuse similar tasks.
"""

import re
from collections.abc import Callable, Container, Iterable

from graft.work.tasks import checklist
from graft.work.tasks.checklist import Item

Texts = dict[str, str]  # a task's id or label -> its description, in the file's order
Items = dict[str, Item]  # by label
Scope = Callable[[str], str]  # an id or label -> the group that a task cannot leave


def _change(id: str) -> str:
    return id.partition("/")[0]


def _file(label: str) -> str:
    return label.rpartition("/")[0]


def pairs(
    ours: Texts, theirs: Texts, scope: Scope = _change, reused: Container[str] = ()
) -> dict[str, str]:
    """Return their name for each of our tasks: by its words, or else by a name not in `reused`."""
    found = {name: name for name, text in ours.items() if theirs.get(name) == text}
    if len(found) in (len(ours), len(theirs)):
        return found
    left = _by_words(theirs, (name for name in theirs if name not in found), scope)
    for words, names in _by_words(ours, (n for n in ours if n not in found), scope).items():
        found.update(zip(names, left.get(words, ()), strict=False))
    reworded = (ours.keys() - found.keys()) & (theirs.keys() - found.values())
    return found | {name: name for name in ours if name in reworded and name not in reused}


def moves(before: Texts, now: Texts) -> dict[str, str]:
    """Return the new id of each task that surely has one.

    Tasks with equal words are matched in order, but only if their number is unchanged.
    """
    if not (edited := {_change(id) for id, text in before.items() if now.get(id) != text}):
        return {}
    old, new = (
        _by_words(texts, (id for id in texts if _change(id) in edited), _change)
        for texts in (before, now)
    )
    return {
        source: target
        for words, sources in old.items()
        if len(sources) == len(new.get(words, ()))
        for source, target in zip(sources, new[words], strict=True)
        if source != target
    }


def match(ours: Items, theirs: Items) -> Items:
    """Return the other copy's item for each of our labels."""
    return {own: theirs[other] for own, other in pairs(_texts(ours), _texts(theirs), _file).items()}


def ticked(ours: Items, theirs: Items) -> set[str]:
    """Return those of our labels whose box is ticked in the other copy."""
    return {label for label, item in match(ours, theirs).items() if item.done}


def _texts(items: Items) -> Texts:
    return {label: item.description for label, item in items.items()}


def _by_words(texts: Texts, names: Iterable[str], scope: Scope) -> dict[tuple[str, ...], list[str]]:
    found: dict[tuple[str, ...], list[str]] = {}
    for name in names:
        words = re.findall(r"\w+", checklist.without_needs(texts[name]).casefold())
        found.setdefault((scope(name), *words), []).append(name)
    return found

"""The order in which tasks can be done."""

import graphlib
from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

Needs = dict[str, list[str]]  # task -> those that it waits for


class Cut(NamedTuple):
    cycle: list[str]
    task: str
    need: str  # which the task no longer waits for


def waves(needs: Needs) -> list[list[str]]:
    """The tasks of one wave need only those of earlier ones. Raises graphlib.CycleError."""
    position = {id: at for at, id in enumerate(needs)}
    (sorter := graphlib.TopologicalSorter(needs)).prepare()
    found = []
    while wave := sorter.get_ready():
        found.append(sorted(wave, key=position.__getitem__))
        sorter.done(*wave)
    return found


def cut_cycles(needs: Needs) -> Iterator[Cut]:
    """In place, and in one walk: the earliest task of each cycle stops waiting for the next."""
    position = {id: at for at, id in enumerate(needs)}
    clear: set[str] = set()
    for start in needs:
        path = {start: iter(needs[start])}
        while path:
            need = next(path[next(reversed(path))], None)
            if need is None:
                clear.add(path.popitem()[0])
            elif need in path:
                cycle = [need, *[*takewhile(need.__ne__, reversed(path))][::-1], need]
                id, lost = min(pairwise(cycle), key=lambda edge: position[edge[0]])
                yield Cut(cycle, id, lost)
                needs[id] = [each for each in needs[id] if each != lost]
                while path.popitem()[0] != id:
                    pass
                path[id] = iter(needs[id])
            elif need not in clear:
                path[need] = iter(needs[need])

"""Sort tasks by their dependencies, and break cycles among them."""

import graphlib
from collections.abc import Iterator
from itertools import pairwise, takewhile

Needs = dict[str, list[str]]  # task -> those that it waits for


def waves(needs: Needs) -> list[list[str]]:
    """Group the tasks so that each needs only those of earlier groups. Raises CycleError."""
    position = {id: at for at, id in enumerate(needs)}
    (sorter := graphlib.TopologicalSorter(needs)).prepare()
    found = []
    while wave := sorter.get_ready():
        found.append(sorted(wave, key=position.__getitem__))
        sorter.done(*wave)
    return found


def cut_cycles(needs: Needs) -> Iterator[tuple[list[str], str, str]]:
    """Drop one need of each cycle's earliest task, and yield the cycle, that task and the need."""
    position = {id: at for at, id in enumerate(needs)}
    acyclic: set[str] = set()
    for start in needs:
        path = {start: iter(needs[start])}
        while path:
            need = next(path[next(reversed(path))], None)
            if need is None:
                acyclic.add(path.popitem()[0])
            elif need in path:
                cycle = [need, *[*takewhile(need.__ne__, reversed(path))][::-1], need]
                id, dropped = min(pairwise(cycle), key=lambda edge: position[edge[0]])
                yield cycle, id, dropped
                needs[id] = [each for each in needs[id] if each != dropped]
                while path.popitem()[0] != id:
                    pass
                path[id] = iter(needs[id])
            elif need not in acyclic:
                path[need] = iter(needs[need])

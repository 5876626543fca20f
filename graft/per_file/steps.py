"""Find the steps between the commits of a sweep, in one pass over the trees for all its queries."""

import contextlib
import itertools
from collections.abc import Mapping, Sequence

from graft.errors import RepositoryError
from graft.git.trees.tree_diff import TreeDiff
from graft.per_file.measurers.base import Measurer
from graft.per_file.versions import Pair, Step
from graft.system import forks
from graft.system.reporter import SILENT, Reporter

_PAIRS_AT_ONCE = 256


def pairs_of(parents: Mapping[str, str | None], start: str | None) -> list[Pair]:
    """Pair each commit with its first parent if that came earlier, and else with the one before."""
    pairs: list[Pair] = []
    seen, previous = set(), start
    for commit, parent in parents.items():
        pairs.append((parent if parent in seen else previous, commit))
        seen.add(commit)
        previous = commit
    return pairs


def find(
    wanted: Mapping[Measurer, Sequence[Pair]], processes: int, reporter: Reporter
) -> dict[Measurer, dict[Pair, Step]]:
    """Return each measurer's steps, for the pairs whose trees can be read."""
    measurers = [measurer for measurer, pairs in wanted.items() if pairs]
    pairs = list(dict.fromkeys(itertools.chain.from_iterable(wanted.values())))
    if not pairs:
        return {}
    trees, whole = _trees_of(measurers), {each: dict[Pair, Step]() for each in measurers}

    def compare(some: list[Pair]) -> list[dict[Pair, Step]]:
        found: list[dict[Pair, Step]] = [{} for _ in measurers]
        for pair in some:
            with contextlib.suppress(RepositoryError):
                changes = trees.between(*pair)
                for steps, measurer in zip(found, measurers, strict=True):
                    steps[pair] = measurer.step(*pair, changes)
        return found

    tasks = [pairs[at : at + _PAIRS_AT_ONCE] for at in range(0, len(pairs), _PAIRS_AT_ONCE)]
    bar = reporter if len(tasks) > 1 else SILENT
    with (
        forks.mapping(compare, tasks, processes) as outcomes,
        bar.progress("comparing commits", len(pairs), 0) as advance,
    ):
        for task, found in zip(tasks, outcomes, strict=True):
            for measurer, steps in zip(measurers, found, strict=True):
                whole[measurer] |= steps
            advance(len(task))
    return whole


def _trees_of(measurers: list[Measurer]) -> TreeDiff:
    """Return what compares the files that any of the measurers selects."""
    if len(measurers) == 1:
        return measurers[0].trees  # which remembers the trees of its last commit
    selections = [measurer.selection for measurer in measurers]
    return TreeDiff(
        measurers[0].objects,
        lambda path: any(each.matches(path) for each in selections),
        lambda directory: any(each.may_match_below(directory) for each in selections),
    )

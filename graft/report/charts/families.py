"""Sort the numbers of a result into families: those that belong on one axis, such as all teams."""

import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

from graft.history.series import Keys, SeriesTable
from graft.report.charts.view import plottable
from graft.system import values
from graft.system.values import Number

_TOTALS = ("total", "count", "sum", "all")


class Family(NamedTuple):
    name: str
    members: dict[str, int]  # series by label
    total: int | None = None  # the series of the whole, of which the members are groups or parts
    adds_up: bool = False


def label(keys: Iterable[str | int]) -> str:
    """Name a value for people: `team / @org/core` rather than `.team["@org/core"]`."""
    return " / ".join(f"[{key}]" if isinstance(key, int) else key or '""' for key in keys)


def group_label(group: str | None) -> str:
    return "total" if group is None else {".": "(top level)", "total": '"total"'}.get(group, group)


def of_groups(table: SeriesTable) -> list[Family]:
    """Return a family for each number of a grouped result, with that number of every group.

    A group that never has any of it is left out.
    """
    totals: dict[Keys, int] = {}
    groups: dict[Keys, dict[str, int]] = defaultdict(dict)
    for at in _numeric(table):
        group, keys = table.series[at]
        if group is None:
            totals[keys] = at
        elif not is_always_zero(table, at) or keys == ("percent",):
            groups[keys][group_label(group)] = at
    if len(totals) > 1 and () in totals and is_always_zero(table, totals[()]):
        del totals[()]  # a bare 0 among objects is the sum of no files
    return [
        Family(label(keys), groups[keys], total, _adds_up(table, [*groups[keys].values()], total))
        for keys, total in totals.items()
    ]


def of_keys(table: SeriesTable) -> list[Family]:
    """Return the families of a result without groups.

    Numbers belong together if they lie in one object, as in `{team: {core: 1, web: 2}}`, or else if
    they have one name, as in `{core: {open: 1}, web: {open: 2}}`: whichever makes fewer families.
    """
    keys = {at: table.series[at].keys for at in _numeric(table)}
    by_object: dict[Keys, dict[Keys, int]] = defaultdict(dict)
    by_name: dict[Keys, dict[Keys, int]] = defaultdict(dict)
    for index, route in keys.items():
        by_object[route[:-1]][route[-1:]] = by_name[route[-1:]][route[:-1]] = index
    candidates = [index for index, route in keys.items() if route and route[-1] in _TOTALS]
    candidates = sorted(candidates, key=lambda index: len(keys[index]))[: len(_TOTALS)]
    found = [
        _with_total(table, Family(label(name), _labelled(members)), candidates)
        for name, members in min(by_object, by_name, key=len).items()
    ]
    totals = {family.total for family in found}
    rest = (
        family._replace(members={k: i for k, i in family.members.items() if i not in totals})
        for family in found
    )
    return sorted((each for each in rest if each.members), key=lambda each: not each.adds_up)


def _labelled(members: dict[Keys, int]) -> dict[str, int]:
    """Label the members without the keys that they all start with."""
    levels = zip(*(route[:-1] for route in members), strict=False)
    shared = len([*takewhile(lambda keys: len(set(keys)) == 1, levels)])
    labelled = {label(route[shared:]): index for route, index in members.items()}
    if len(labelled) < len(members):  # a key looks like two keys, or like an index
        return {values.path_of(route): index for route, index in members.items()}
    return labelled


def _with_total(table: SeriesTable, family: Family, candidates: list[int]) -> Family:
    for total in candidates:
        parts = [index for index in family.members.values() if index != total]
        if len(parts) > 1 and _adds_up(table, parts, total):
            return family._replace(total=total, adds_up=True)
    return family


def _adds_up(table: SeriesTable, parts: list[int], total: int) -> bool:
    """Return whether the parts, none of them negative, make the total at every sample."""
    for cells in table.samples:
        *numbers, whole = (plottable(cells[at]) or 0 for at in (*parts, total))
        if min(numbers, default=0) < 0 or not math.isclose(sum(numbers), whole):
            return False
    return True


def _numeric(table: SeriesTable) -> list[int]:
    """Return the series that hold a number at any commit."""
    return [at for at in range(len(table.series)) if _has_number(table.held(at))]


def is_always_zero(table: SeriesTable, at: int) -> bool:
    """Return whether a series has held numbers, and none but 0."""
    return _has_number(table.held(at)) and not _has_number(filter(None, table.held(at)))


def _has_number(held: Iterable[object]) -> bool:
    return any(map(values.is_number, held))


def sampled(table: SeriesTable, at: int) -> list[Number | None]:
    return [plottable(cells[at]) for cells in table.samples]


def size(table: SeriesTable, at: int) -> float:
    """Return a series' latest value plus its average, so that what was once large counts too."""
    sizes = [abs(number or 0) for number in sampled(table, at)]
    return sizes[-1] + sum(sizes) / len(sizes)

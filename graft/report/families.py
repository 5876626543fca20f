"""Sort the numbers of a result into families: those that belong on one axis, such as all teams."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

from graft.history.columns import Columns
from graft.report.survey import Survey
from graft.system import values

Keys = tuple[str | int, ...]
_TOTALS = ("total", "count", "sum", "all")


class Family(NamedTuple):
    name: str
    members: dict[str, int]  # columns by label
    total: int | None = None  # the column of the whole, of which the members are groups or parts
    adds_up: bool = False


def label(keys: Iterable[str | int]) -> str:
    """Name a value for people: `team / @org/core` rather than `.team["@org/core"]`."""
    return " / ".join(f"[{key}]" if isinstance(key, int) else key or '""' for key in keys)


def group_label(group: str | None) -> str:
    return "total" if group is None else {".": "(top level)", "total": '"total"'}.get(group, group)


def of_groups(history: Columns, survey: Survey) -> list[Family]:
    """Return a family for each number of a grouped result, with that number of every group.

    A group that never has any of it is left out.
    """
    totals: dict[str, int] = {}
    groups: dict[str, dict[str, int]] = defaultdict(dict)
    for index in survey.numeric:
        group, path = history.columns[index]
        if group is None:
            totals[path] = index
        elif index not in survey.zero or path == ".percent":
            groups[path][group_label(group)] = index
    if len(totals) > 1 and totals.get(".") in survey.zero:
        del totals["."]  # a bare 0 among objects is the sum of no files
    found = []
    for path, total in totals.items():
        adds_up = survey.adds_up([*groups[path].values()], total)
        found.append(Family(label(values.keys_of(path) or ()), groups[path], total, adds_up))
    return found


def of_keys(keys: dict[int, Keys], survey: Survey) -> list[Family]:
    """Return the families of a result without groups, given the keys of its numeric columns.

    Numbers belong together if they lie in one object, as in `{team: {core: 1, web: 2}}`, or else if
    they have one name, as in `{core: {open: 1}, web: {open: 2}}`: whichever makes fewer families.
    """
    by_object: dict[Keys, dict[Keys, int]] = defaultdict(dict)
    by_name: dict[Keys, dict[Keys, int]] = defaultdict(dict)
    for index, route in keys.items():
        by_object[route[:-1]][route[-1:]] = by_name[route[-1:]][route[:-1]] = index
    candidates = [index for index, route in keys.items() if route and route[-1] in _TOTALS]
    candidates = sorted(candidates, key=lambda index: len(keys[index]))[: len(_TOTALS)]
    found = [
        _with_total(Family(label(name), _labelled(members)), candidates, survey)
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


def _with_total(family: Family, candidates: list[int], survey: Survey) -> Family:
    for total in candidates:
        parts = [index for index in family.members.values() if index != total]
        if len(parts) > 1 and survey.adds_up(parts, total):
            return family._replace(total=total, adds_up=True)
    return family

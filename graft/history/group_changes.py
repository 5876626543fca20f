"""Compare two grouped results. A group that one side lacks is 0 there."""

from typing import Any, NamedTuple

from graft.history import differences
from graft.history.differences import Difference
from graft.parsers import kinds
from graft.parsers.kinds import Kind
from graft.query.groups import reports
from graft.system import values

Grouped = dict[str, Any]  # {"total": ..., "by": ...}


class GroupChange(NamedTuple):
    group: str
    difference: Difference  # its path lies within the group's data


def aligned(old: Grouped, new: Grouped) -> tuple[Grouped, Grouped]:
    """Return both results with the same groups."""
    both = old["by"] | new["by"]

    def filled(side: Grouped) -> Grouped:
        own = side["by"]
        return side | {"by": {name: own.get(name, _zero(both[name])) for name in sorted(both)}}

    return filled(old), filled(new)


def _zero(data: Any) -> Any:
    if kinds.kind_of(data) in (Kind.FINDINGS, Kind.COVERAGE):
        return reports.empty_like(data)
    return {key: _zero(each) for key, each in data.items()} if isinstance(data, dict) else 0


def between(old: Grouped, new: Grouped) -> list[GroupChange]:
    """Compare the summaries of the groups of `aligned` results. The largest change comes first."""
    found = [
        GroupChange(name, difference)
        for name in new["by"]
        if old["by"][name] != new["by"][name]
        for difference in differences.by_position(
            *(kinds.summary(it["by"][name]) for it in (old, new))
        )
    ]
    sizes: dict[str, values.Number] = {}
    for group, difference in found:
        sizes[group] = max(sizes.get(group, 0), abs(difference.delta or 0))
    return sorted(found, key=lambda change: -sizes[change.group])

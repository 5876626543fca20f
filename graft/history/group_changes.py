"""Compare two grouped results. Where a side lacks a group, a sum is 0 and a ratio is null."""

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


def aligned(old: Grouped, new: Grouped, empty: Any) -> tuple[Grouped, Grouped]:
    """Return both results with the same groups. `empty` is the data of a group with no files."""
    both = old["by"] | new["by"]

    def filled(side: Grouped) -> Grouped:
        own = side["by"]
        groups = {name: own.get(name, _absent(both[name], empty)) for name in sorted(both)}
        return side | {"by": groups}

    return filled(old), filled(new)


def _absent(data: Any, empty: Any) -> Any:
    """Return what stands for a group's data on the side that lacks the group."""
    if kinds.kind_of(data) in (Kind.FINDINGS, Kind.COVERAGE):
        return reports.empty_like(data)
    if isinstance(data, dict):
        inner = empty if isinstance(empty, dict) else dict.fromkeys(data, empty)
        return {key: _absent(each, inner.get(key, 0)) for key, each in data.items()}
    return 0 if empty == 0 else None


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

"""Find the limits of checks that can be drawn as lines across a view of a chart."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graft.cli.dashboard.chart import View
from graft.config.model import Check
from graft.system import values


class Limit(NamedTuple):
    label: str
    value: float


def lines(view: View, checks: Sequence[Check], by: str | None, jq: str | None) -> Iterator[Limit]:
    """Yield each `min` and `max` that holds what the view draws, given its grouping and `--jq`."""
    for check in checks:
        if (subject := _subject(view, check, by, jq)) is not None:
            for name in ("min", "max"):
                if limit := check.limits.get(name):
                    yield Limit(f"{check.name}: {subject}{name} {limit}", float(limit))


def _subject(view: View, check: Check, by: str | None, jq: str | None) -> str | None:
    """Return what of the view a check holds, as a label's start, or None if it holds nothing.

    In a stack only the total has a height of its own, which a line could be compared with.
    """
    target = values.keys_of(check.value)
    if jq is not None:
        target = () if jq.strip() == check.value.strip() and not by else None
    if target is None:
        return None
    if check.names_culprits:
        target += ("count",) if "max_new" in check.limits else ("percent",)
    heights = [each for each in view.series if each.role == "total" or not view.stacked]
    held = [it for it in heights if any(target in (keys, keys[:-1]) for keys in it.keys)]
    if not held:
        return None
    if check.by:
        return "each " if check.by == by and not view.stacked else None
    return "each " if held[1:] else "" if held[0].role == "total" else f"{held[0].label} "

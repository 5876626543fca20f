"""Spell numbers and their units for dashboards and badges."""

from graft.system import values


def unit_after(jq: str | None, unit: str) -> str:
    """Return the unit of what `--jq` gives. What it calculates need not be in the query's unit."""
    if jq is None:
        return unit
    keys = values.keys_of(jq)
    return "" if keys is None else "%" if keys[-1:] == ("percent",) else unit

"""Spell numbers and their units for dashboards and badges."""

from graft.system import values
from graft.system.values import Number


def rounded(number: Number, decimals: int) -> str:
    """Round to some decimals, or to three digits below 1, with separators for thousands.

    A fraction never becomes a whole number, so that 99.996 does not pass for 100.
    """
    if isinstance(number, int) and abs(number) < 1e21:
        return f"{number:,}"
    if not 1e-9 <= abs(number) < 1e15:
        return f"{values.to_decimal(number).normalize():.3g}"
    exact = values.to_decimal(float(f"{number:.15g}"))
    if abs(exact) < 1:
        decimals = 2 - exact.adjusted()
    while exact % 1 and not round(exact, decimals) % 1:
        decimals += 1
    return f"{round(exact, decimals).normalize():,f}"


def unit_after(jq: str | None, unit: str) -> str:
    """Return the unit of what `--jq` gives. What it calculates need not be in the query's unit."""
    if jq is None:
        return unit
    keys = values.keys_of(jq)
    return "" if keys is None else "%" if keys[-1:] == ("percent",) else unit

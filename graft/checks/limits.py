"""Compare a number with a check's limits: min, max, max_increase and max_decrease."""

from decimal import Decimal
from typing import NamedTuple

from graft.config.model import Check
from graft.system import values
from graft.system.values import Number


class Breach(NamedTuple):
    limit: str  # its key in graft.yaml
    allowed: str  # as written
    by: Number


def breaches(check: Check, value: Number, base: Number | None) -> list[Breach]:
    new, old = values.to_decimal(value), values.to_decimal(base or 0)
    found = []
    for name, written in check.limits.items():
        limit = Decimal(written.removesuffix("%"))
        if written.endswith("%"):
            limit = abs(old) * limit / 100
        excess = {
            "min": limit - new,
            "max": new - limit,
            "max_increase": new - old - limit,
            "max_decrease": old - new - limit,
        }[name]
        if excess > 0:
            found.append(Breach(name, written, values.from_decimal(excess)))
    return found

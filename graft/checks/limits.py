"""Hold a number, or each number of an object, to a check's limits."""

from collections.abc import Collection, Mapping
from decimal import Decimal

from graft.checks.verdict import Breach, Reading, Verdict, label
from graft.errors import GraftError
from graft.system import text, values
from graft.system.values import Number

ON_DELTA = ("max_increase", "max_decrease")
ON_VALUE = ("min", "max", *ON_DELTA)
ON_REMOVED = ("max_removed", "max_removed_failing")
Numbers = Number | dict[str, Number]
Label = tuple[str, str | None]  # a `Reading`'s group and key


def judge(verdict: Verdict, value: Numbers, base: Numbers | None) -> Verdict:
    """Add to a verdict the numbers that its check picked, and the limits that they break."""
    check = verdict.check
    if isinstance(value, dict) and isinstance(base, dict | None):
        return _judge_object(verdict, value, base)
    if isinstance(value, dict) or isinstance(base, dict):
        raise GraftError(
            f"the value {check.value} of '{check.query}' is a number on one side and an object "
            "on the other",
            f"Make `value:` at {check.where} pick the same from both.",
        )
    found = breaches(check.limits, Reading(value, base))
    return verdict._replace(value=value, base=base, breaches=found)


def _judge_object(
    verdict: Verdict, value: dict[str, Number], base: dict[str, Number] | None
) -> Verdict:
    check = verdict.check
    if not value and not base:  # a filter that matches nothing would pass for ever
        raise GraftError(
            f"the value {check.value} of '{check.query}' is an object with no keys",
            f"Correct `value:` at {check.where}. If it may be empty, add a key that is always "
            "there, as in `value: '{none: 0} + .'`.",
        )
    return judge_each(verdict, _keyed(value), None if base is None else _keyed(base))


def _keyed(numbers: dict[str, Number]) -> dict[Label, Number]:
    return {(key, None): number for key, number in numbers.items()}


def judge_each(
    verdict: Verdict,
    value: Mapping[Label, Number | None],
    base: Mapping[Label, Number | None] | None,
) -> Verdict:
    """Hold several numbers to the limits, each on its own. One that a side lacks is 0 there."""
    check = verdict.check
    groups = [
        Reading(value.get(key, 0), None if base is None else base.get(key, 0), *key)
        for key in {**value, **(base or {})}
    ]
    shares = {name: limit for name, limit in check.limits.items() if limit.endswith("%")}
    plain = {name: limit for name, limit in check.limits.items() if name not in shares}
    new_keys = set() if base is None else value.keys() - base.keys()
    found = [
        breach
        for each in groups
        for breach in breaches(plain if (each.group, each.key) in new_keys else check.limits, each)
    ]
    notes = list(verdict.notes)
    if shares and new_keys:
        keys = text.brief_list(sorted(label(*key) for key in new_keys))
        notes.append(f"{written(shares)} passes over what the base does not have: {keys}.")
    return verdict._replace(groups=groups, breaches=found, notes=notes)


def breaches(
    limits: Mapping[str, str], reading: Reading, names: Collection[str] = ON_VALUE
) -> list[Breach]:
    """Return which of the named limits a reading breaks. Without a base, none on its delta."""
    if reading.value is None:
        return []
    new, old = values.to_decimal(reading.value), values.to_decimal(reading.base or 0)
    found = []
    for name, allowed in limits.items():
        if name not in names or (name in ON_DELTA and reading.base is None):
            continue
        limit = Decimal(allowed.removesuffix("%"))
        if allowed.endswith("%"):
            limit = abs(old) * limit / 100
        measured = {"max_increase": new - old, "max_decrease": old - new}.get(name, new)
        excess = limit - measured if name.startswith("min") else measured - limit
        if excess > 0:
            found.append(
                Breach(name, allowed, values.from_decimal(excess), reading.group, reading.key)
            )
    return found


def written(limits: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {limit}" for name, limit in limits.items())

"""Moments and durations, as files store them and as people write them."""

import re
import time

_START_OF_1000, _END_OF_9999 = -30610224000, 253402300799
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_AMOUNT = r"(\d{1,12}(?:\.\d+)?|\.\d+)\s*([smhdw])"
_SPOKEN = (
    ("year", 365 * 86400),
    ("month", 30 * 86400),
    ("day", 86400),
    ("hour", 3600),
    ("minute", 60),
    ("second", 1),
)


def seconds(text: str) -> float:
    """Read `90`, `30s`, `5m`, `2h`, `1d`, `1w` or `1h30m`. Raises ValueError."""
    spelled = text.strip()
    if spelled[-1:].isdigit() and not re.search("[smhdw]", spelled):
        spelled += "s"
    if not re.fullmatch(f"(?:{_AMOUNT} *)+", spelled, re.ASCII):
        raise ValueError(f"'{text}' is not a duration; write seconds, or 30s, 5m, 2h or 1d")
    return sum(float(amount) * _UNITS[unit] for amount, unit in re.findall(_AMOUNT, spelled))


def stamp(moment: float | None = None, precise: bool = False) -> str:
    """ISO 8601 in UTC; by default, now."""
    moment = max(min(time.time() if moment is None else moment, _END_OF_9999), _START_OF_1000)
    fraction = f".{int(moment % 1 * 1000):03}" if precise else ""
    return time.strftime(f"%Y-%m-%dT%H:%M:%S{fraction}Z", time.gmtime(moment))


def moment(text: object) -> float | None:
    """Read ISO 8601. A time without a zone is UTC."""
    from datetime import UTC, datetime

    try:
        parsed = datetime.fromisoformat(str(text).strip())
        return (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return None


def ago(text: object) -> str:
    then = moment(text)
    if then is None:
        return "at an unknown time"
    age = time.time() - then
    for unit, length in _SPOKEN:
        if (count := int(age // length)) >= 1:
            return f"{count} {unit}{'s' * (count != 1)} ago"
    return "just now"
